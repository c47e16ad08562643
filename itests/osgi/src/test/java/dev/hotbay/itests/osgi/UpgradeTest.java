package dev.hotbay.itests.osgi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Status;
import dev.hotbay.device.Device;
import dev.hotbay.device.LaunchShape;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.itests.osgi.app.Load;
import java.lang.ref.WeakReference;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import org.junit.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;

/** A newer revision of a driver takes over unseen, and a bad one changes nothing. */
public class UpgradeTest extends InFramework {
    private static final int UPGRADES = 200;

    @Test
    public void hostDriverUnderLoad() throws Exception {
        upgradeUnderLoad(Vendor.HOST);
    }

    @Test
    public void cudaDriverUnderLoad() throws Exception {
        upgradeUnderLoad(Vendor.CUDA);
    }

    /** Its events, queues and kernels hold nothing of the revision that made them. */
    @Test
    public void openClDriverUnderLoadWithAKernelLoaded() throws Exception {
        stack.install("device", "pinned");
        Bundle driver = stack.installDriver(Vendor.OPENCL);
        Device device = Stack.pool(stack.application("server"), Vendor.OPENCL).device();
        List<WeakReference<ClassLoader>> retired = new ArrayList<>();
        try (var load = new Load(device, 2);
                var module = device.compile("kernel void count(global int *n) { ++*n; }");
                var stream = device.newStream();
                var count = device.allocateZeroed(Integer.BYTES)) {
            for (int i = 1; i <= 10; i++) {
                stream.launchUnchecked(module.kernel("count"), LaunchShape.of(1, 1), count);
                Bundle newer = stack.install(Jars.revision(Vendor.OPENCL.driver(), "1.1." + i));
                retired.add(stack.uninstall(driver));
                driver = newer;
                awaitRounds(load, 16);
            }
            stream.synchronize();
            assertThat(count.toIntArray()).containsExactly(10);
            Await.collected(retired);
        }
    }

    @Test
    public void aRevisionThatCannotStartLeavesTheOldOneServing() throws Exception {
        survives(() -> {
            for (String header : List.of("Bundle-Activator", "Require-Bundle")) {
                byte[] broken = Jars.edited(
                        "driver.host", Map.of("Bundle-Version", "2.0.0." + header, header, "no.such.Thing"));
                assertThatThrownBy(() -> stack.install(broken)).isInstanceOf(BundleException.class);
            }
            return null;
        });
    }

    @Test
    public void aRevisionThatReadsOtherHandlesIsRefused() throws Exception {
        survives(() -> offer(Map.of("handleFormat", () -> "host/another"), "host/another"));
    }

    @Test
    public void aRevisionThatFailsToOpenIsRefused() throws Exception {
        Callable<Object> failure = () -> {
            throw new UnsatisfiedLinkError("a symbol is missing");
        };
        survives(() -> offer(Map.of("devices", failure), "a symbol is missing"));
    }

    @Test
    public void removingTheNewRevisionGoesBackToTheOldOne() throws Exception {
        survives(() -> stack.uninstall(stack.install(Jars.revision("driver.host", "1.1.1"))));
    }

    private void upgradeUnderLoad(Vendor vendor) throws Exception {
        stack.install("device", "pinned");
        Bundle driver = stack.installDriver(vendor);
        Bundle application = stack.application("server");
        Device device = Stack.pool(application, vendor).device();
        var registered = Set.copyOf(stack.references(Device.class));
        List<WeakReference<ClassLoader>> retired = new ArrayList<>();
        var load = new Load(device, 8);
        try (load) {
            awaitRounds(load, 2000);
            List<Duration> pauses = new ArrayList<>();
            load.takeLongestPause();
            Instant start = Instant.now();
            for (int i = 1; i <= UPGRADES; i++) {
                Bundle newer = stack.install(Jars.revision(vendor.driver(), "1.1." + i));
                assertThat(stack.status())
                        .extracting(Status::detail)
                        .singleElement()
                        .asString()
                        .contains("1.1." + i + " is serving");
                retired.add(stack.uninstall(driver));
                driver = newer;
                awaitRounds(load, 16);
                pauses.add(load.takeLongestPause());
            }
            Collections.sort(pauses);
            System.out.printf(
                    "%s: %d upgrades, %d rounds; pause: longest %.1f ms, median %.1f ms%n",
                    device.id(),
                    UPGRADES,
                    load.rounds(),
                    pauses.getLast().toNanos() / 1e6,
                    pauses.get(UPGRADES / 2).toNanos() / 1e6);
            if (FULL) {
                // The scheduler and the collector pause the load too, so the figure needs its control.
                Thread.sleep(Duration.between(start, Instant.now()));
                double control = load.takeLongestPause().toNanos() / 1e6;
                System.out.printf("%s: as long without upgrades; pause: longest %.1f ms%n", device.id(), control);
            }
            Await.collected(retired);
        }
        assertThat(load.failures()).isEmpty();
        assertThat(stack.references(Device.class)).containsExactlyInAnyOrderElementsOf(registered);
    }

    private static void awaitRounds(Load load, int more) throws Exception {
        long target = load.rounds() + more;
        Await.until(
                "the load goes on",
                () -> load.rounds() >= target || !load.failures().isEmpty());
        assertThat(load.failures()).isEmpty();
    }

    private void survives(Callable<?> event) throws Exception {
        stack.install("device", "pinned", "driver.host");
        Device device = Stack.pool(stack.application("server"), Vendor.HOST).device();
        var registered = Set.copyOf(stack.references(Device.class));
        try (var load = new Load(device, 2)) {
            event.call();
            awaitRounds(load, 100);
        }
        device.cache().emptyCache();
        roundTrip(device, 1 << 20);
        assertThat(stack.references(Device.class)).containsExactlyInAnyOrderElementsOf(registered);
    }

    /** Offers a newer host driver that describes itself as told, and fails the load if it is ever given work. */
    private Object offer(Map<String, Callable<Object>> answers, String reason) throws Exception {
        Bundle newer =
                stack.install(Jars.bundle("dev.hotbay.driver.host", Map.of("Bundle-Version", "2.0.0"), Map.of()));
        Driver running = Stack.service(newer, Driver.class);
        InvocationHandler handler = (_, method, arguments) -> {
            if (answers.containsKey(method.getName())) {
                return answers.get(method.getName()).call();
            }
            assertThat(method.getName()).as("a call to the refused revision").isNotIn("allocate", "copy", "fill");
            return method.invoke(running, arguments);
        };
        try (var log = new Log()) {
            newer.getBundleContext()
                    .registerService(
                            Driver.class,
                            (Driver) Proxy.newProxyInstance(
                                    Driver.class.getClassLoader(), new Class<?>[] {Driver.class}, handler),
                            null);
            log.awaitLine(reason);
        }
        return newer;
    }
}
