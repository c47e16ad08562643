package dev.hotbay.itests.osgi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.conformance.Conformance;
import dev.hotbay.conformance.Conformance.Outcome;
import dev.hotbay.conformance.Conformance.Result;
import dev.hotbay.device.Device;
import dev.hotbay.itests.osgi.app.Load;
import dev.hotbay.pinned.PinnedPool;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.FrameworkUtil;
import org.osgi.service.cm.ConfigurationAdmin;

/** Each vendor's stack goes into a running framework, passes the whole conformance kit, and comes out again. */
public class DeviceKitTest extends InFramework {
    /** The reasons for a skip that only say which abilities and libraries a stack has. */
    private static final Pattern OPTIONAL = Pattern.compile(
            "driver (offers no kernels|does not offer|does not say|declines)|No vendor's library|no Python");

    @Test
    public void host() throws Exception {
        assertThat(skippedOn(Vendor.HOST))
                .containsExactly("safety.wrong-device-throws", "collective.late-replay-is-aborted");
    }

    @Test
    public void cuda() throws Exception {
        assertThat(skippedOn(Vendor.CUDA)).isEmpty();
    }

    @Test
    public void rocm() throws Exception {
        assertThat(skippedOn(Vendor.ROCM)).isSubsetOf("pinned.capture-rejects-expandable-segments");
    }

    @Test
    public void ascend() throws Exception {
        assertThat(skippedOn(Vendor.ASCEND)).isEmpty();
    }

    /** The one asynchronous runtime here that others wrote. A skip for want of a second device would show. */
    @Test
    public void openCl() throws Exception {
        assertThat(skippedOn(Vendor.OPENCL))
                .containsExactly(
                        "pinned.registers-host-memory",
                        "pinned.capture-rejects-expandable-segments",
                        "collective.late-replay-is-aborted");
    }

    @Test
    public void aRunningApplicationKeepsItsMemoryAndSettings() throws Exception {
        stack.configure("pinned", Map.of("max_bytes", "256MiB"));
        stack.install("device", "pinned", "driver.host", "conformance");
        Bundle application = stack.application("busy.application");
        Device device = Stack.device(application, Vendor.HOST);
        List<Result> results;
        try (var load = new Load(device, 2)) {
            results = Stack.service(application, Conformance.class).verify(device.id(), _ -> {});
            assertThat(load.failures()).isEmpty();
        }
        assertThat(results)
                .filteredOn(result -> result.outcome() == Outcome.FAILED)
                .isEmpty();
        assertThat(results).anyMatch(result -> result.detail().contains("busy.application"));

        application.stop();
        application.start();
        assertThat(Stack.service(application, Conformance.class).verify(device.id(), _ -> {}))
                .filteredOn(result ->
                        result.outcome() == Outcome.FAILED || result.detail().contains("idle devices"))
                .isEmpty();
        assertThat(Stack.service(application, ConfigurationAdmin.class).listConfigurations("(service.pid=hotbay.*)"))
                .extracting(configuration -> FrameworkUtil.asMap(configuration.getProperties()))
                .containsExactly(Map.of("service.pid", "hotbay.pinned", "max_bytes", "256MiB"));
    }

    private List<String> skippedOn(Vendor vendor) throws Exception {
        stack.install(Stack.CORE);
        stack.install("conformance");
        assertThat(stack.references(Device.class)).isEmpty();
        vendor.configure(stack);
        stack.install(vendor.bundles());
        if (vendor != Vendor.HOST) {
            stack.install(Vendor.HOST.bundles());
        }
        List<Result> results = verify(vendor);
        assertThat(results)
                .filteredOn(result -> result.outcome() == Outcome.FAILED)
                .isEmpty();
        assertThat(results).extracting(Result::name).doesNotHaveDuplicates();
        if (vendor.emulator().isPresent()) {
            assertThat(results)
                    .filteredOn(result -> result.name()
                            .matches("pending\\..*|driver\\.(graph|event|synchronizer).*|collective\\.vendor.*"
                                    + (vendor == Vendor.ASCEND ? "" : "|storage\\.vendor.*")))
                    .hasSizeGreaterThan(10)
                    .allMatch(result -> result.outcome() == Outcome.PASSED);
        }
        if (vendor == Vendor.OPENCL || (vendor.emulator().isPresent() && vendor != Vendor.ASCEND)) {
            assertThat(results)
                    .filteredOn(result -> result.name().startsWith("kernel."))
                    .isNotEmpty()
                    .allMatch(result -> result.outcome() == Outcome.PASSED);
        }

        stack.uninstallAll();
        assertThat(stack.references(Device.class)).isEmpty();
        assertThat(stack.references(PinnedPool.class)).isEmpty();
        List<Result> skipped = results.stream()
                .filter(result -> result.outcome() == Outcome.SKIPPED)
                .toList();
        System.out.println(
                vendor.deviceId() + ": " + (results.size() - skipped.size()) + " checks passed; skipped: " + skipped);
        // Which abilities a real device lacks is not known here.
        return vendor == Vendor.HOST
                        || vendor == Vendor.OPENCL
                        || vendor.emulator().isPresent()
                ? skipped.stream()
                        .filter(result -> !OPTIONAL.matcher(result.detail()).find())
                        .map(Result::name)
                        .filter(name -> !name.startsWith("model.")) // These stacks have no engine.
                        .toList()
                : List.of();
    }

    private List<Result> verify(Vendor vendor) throws Exception {
        Bundle operator = stack.application("operator");
        Stack.pool(operator, vendor);
        return Stack.service(operator, Conformance.class).verify(vendor.deviceId(), _ -> {});
    }
}
