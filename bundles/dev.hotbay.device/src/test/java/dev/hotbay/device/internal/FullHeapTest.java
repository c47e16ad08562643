package dev.hotbay.device.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.driver.host.internal.HostDriver;
import dev.hotbay.shared.concurrent.Backoff;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** The Java heap runs out inside a call, in a JVM of its own. */
class FullHeapTest {
    private static Object[] ballast;

    @Test
    void everythingIsReleasedAtTheLatestWhenHotbayCloses() throws Exception {
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx8m",
                        "-XX:+UseSerialGC",
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        FullHeapTest.class.getName())
                .redirectErrorStream(true)
                .start();
        try {
            assertThat(child.waitFor(2, TimeUnit.MINUTES)).isTrue();
            assertThat(new String(child.getInputStream().readAllBytes())).contains("9 errors, 0 bytes outstanding");
        } finally {
            child.destroyForcibly();
        }
    }

    public static void main(String[] arguments) {
        DeviceRuntime runtime = new DeviceRuntime();
        runtime.addDriver(new HostDriver(), "1.0.0");
        Device root = runtime.devicesFor(1, "test").preferred();
        int errors = 0;
        for (int round = 0; round < 9; round++) {
            try (Scope scope = runtime.scopesFor(1, "test").named("request")) {
                Device device = root.in(scope);
                Buffer buffer = device.allocate(4096);
                DeviceStream stream = device.newStream();
                List<Supplier<Object>> calls = List.of(
                        () -> device.allocate(4096), () -> buffer.slice(0, 1), () -> stream.fill(buffer, (byte) 1));
                Supplier<Object> call = calls.get(round % 3);
                call.get();
                stream.synchronize();
                Semaphore gate = new Semaphore(0);
                stream.enqueueHost(List.of(), gate::acquireUninterruptibly);
                eventuallyBlocked(gate);
                errors += runsOutOfHeap(call, 1000 + 137 * round) ? 1 : 0;
                gate.release();
                stream.synchronize();
            }
        }
        runtime.close();
        System.out.println(errors + " errors, " + root.outstandingBytes() + " bytes outstanding");
    }

    private static void eventuallyBlocked(Semaphore gate) {
        Backoff.SLEEPING.until(gate::hasQueuedThreads, Duration.ofSeconds(30));
    }

    private static boolean runsOutOfHeap(Supplier<Object> call, int room) {
        Object[] kept = new Object[20_000];
        kept[0] = new byte[room];
        for (int size = 1 << 14; size > 1; size /= 16) {
            try {
                while (true) {
                    Object[] link = new Object[size];
                    link[0] = ballast;
                    ballast = link;
                }
            } catch (OutOfMemoryError expected) {
                // Smaller pieces may still fit.
            }
        }
        try {
            for (int index = 0; index < kept.length; index++) {
                kept[index] = call.get();
            }
            return false;
        } catch (OutOfMemoryError e) {
            return true;
        } finally {
            ballast = null;
        }
    }
}
