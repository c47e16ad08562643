package dev.hotbay.itests.python;

import static dev.hotbay.itests.python.Environment.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.Hotbay;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.python.Python;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;
import org.osgi.framework.wiring.BundleWiring;
import org.osgi.framework.wiring.FrameworkWiring;

/** What Python holds, while bundles and whole frameworks come and go around it. */
@Timeout(90)
class PythonLifecycleTest {
    private static final String KEEPER = """
            import hotbay, numpy, threading, time

            def keep(size):
                global tensor, array, capsule
                tensor = hotbay.empty(size, "uint8")
                array = numpy.from_dlpack(tensor)
                array[:] = 7
                capsule = hotbay.empty(1, "uint8").__dlpack__()
                return tensor.data_ptr

            def state():
                return [repr(tensor), int(array.min()), int(array.max())]

            def drop():
                global tensor, array, capsule
                tensor.close()
                del tensor, array, capsule

            def is_mapped(address):
                with open("/proc/self/maps") as maps:
                    ranges = [line.split()[0].split("-") for line in maps]
                return any(int(start, 16) <= address < int(end, 16) for start, end in ranges)

            def once_stopped(action):
                def wait():
                    global refusal
                    try:
                        while True:
                            hotbay.stats()
                            time.sleep(0.01)
                    except hotbay.Error as error:
                        refusal = str(error)
                        if "bundle has stopped" not in refusal:
                            return wait()
                        globals()[action]()

                threading.Thread(target=wait, daemon=True).start()

            running = threading.Event()

            def run_on():
                running.set()
                while True:
                    time.sleep(0.01)
            """;

    private static Device host(Hotbay hotbay) {
        return hotbay.service(Devices.class).get("host:0");
    }

    private static Bundle bundle(Hotbay hotbay, String suffix) {
        return Arrays.stream(hotbay.context().getBundles())
                .filter(bundle -> bundle.getSymbolicName().equals("dev.hotbay." + suffix))
                .findFirst()
                .orElseThrow();
    }

    private static WeakReference<ClassLoader> loaderOf(Bundle bundle) {
        return new WeakReference<>(bundle.adapt(BundleWiring.class).getClassLoader());
    }

    private static void collected(WeakReference<ClassLoader> loader) throws InterruptedException {
        eventually("the class loader is collected", () -> {
            System.gc();
            return loader.refersTo(null);
        });
    }

    private static void uninstallAndRefresh(Hotbay hotbay, Bundle bundle) throws BundleException, InterruptedException {
        bundle.uninstall();
        CountDownLatch refreshed = new CountDownLatch(1);
        hotbay.context()
                .getBundle(0)
                .adapt(FrameworkWiring.class)
                .refreshBundles(List.of(bundle), _ -> refreshed.countDown());
        refreshed.await();
    }

    @Test
    void aNumpyArrayOutlivesItsDriverAndIsFreedWhenItDies() throws Exception {
        try (Hotbay hotbay = Environment.start()) {
            Python python = hotbay.service(Python.class);
            Device other = hotbay.service(Devices.class).get("cuda:0");
            python.define("keeper", KEEPER);
            long size = 256 << 20;
            long middle = python.call(Long.class, host(hotbay), "keeper.keep", size) + size / 2;

            WeakReference<ClassLoader> driver = loaderOf(bundle(hotbay, "driver.host"));
            uninstallAndRefresh(hotbay, bundle(hotbay, "driver.host"));
            collected(driver);
            assertThat(python.call(Object.class, other, "keeper.state").toString())
                    .endsWith("7, 7]");
            assertThat(python.call(Boolean.class, other, "keeper.is_mapped", middle))
                    .isTrue();

            python.call(other, "keeper.drop");
            eventually("the memory is unmapped", () -> !python.call(Boolean.class, other, "keeper.is_mapped", middle));
        }
    }

    @Test
    void theInterpreterAndItsArraysSurviveARestartOfTheBundle() throws Exception {
        try (Hotbay hotbay = Environment.start()) {
            Python before = hotbay.service(Python.class);
            before.define("keeper", KEEPER);
            before.call(Long.class, host(hotbay), "keeper.keep", 64);
            CompletableFuture<?> running = CompletableFuture.runAsync(() -> before.call(host(hotbay), "keeper.run_on"));
            before.call(Boolean.class, host(hotbay), "keeper.running.wait");

            bundle(hotbay, "python").stop();
            assertThatThrownBy(running::join).hasCauseInstanceOf(UnavailableException.class);
            assertThatThrownBy(() -> before.define("late", "")).isInstanceOf(UnavailableException.class);

            bundle(hotbay, "python").start();
            Python after = hotbay.service(Python.class);
            assertThat(after.call(Object.class, host(hotbay), "keeper.state"))
                    .isEqualTo(List.of("<hotbay.Tensor closed>", 7L, 7L));
            after.call(host(hotbay), "keeper.drop");
        }
    }

    @Test
    void pythonsObjectsHoldNoClassLoaderAndCanDieWithNoBundleThere() throws Exception {
        long exports = ManagedTensor.liveExports();
        WeakReference<ClassLoader> loader;
        try (Hotbay hotbay = Environment.start()) {
            hotbay.service(Python.class).define("keeper", KEEPER);
            hotbay.service(Python.class).call(Long.class, host(hotbay), "keeper.keep", 64);
            hotbay.service(Python.class).call(host(hotbay), "keeper.once_stopped", "drop");
            assertThat(ManagedTensor.liveExports()).isEqualTo(exports + 2);
            loader = loaderOf(bundle(hotbay, "python"));
        }
        eventually("the array and the capsule have died", () -> ManagedTensor.liveExports() == exports);
        collected(loader);
        assertThat(Thread.getAllStackTraces().keySet())
                .map(Thread::getName)
                .filteredOn(name -> name.startsWith("hotbay-python"))
                .containsExactly("hotbay-python-main");
    }

    @Test
    void anImportOutlivesThePythonBundle() throws Exception {
        try (Hotbay hotbay = Environment.start()) {
            hotbay.service(Python.class).define("maker", """
                    import numpy, weakref, os
                    def make(path):
                        array = numpy.arange(3)
                        weakref.finalize(array, os.remove, path)
                        return array
                    """);
            Path marker = Files.createTempFile("hotbay-test-", ".alive");
            Tensor tensor = hotbay.service(Python.class)
                    .call(host(hotbay), "maker.make", marker)
                    .getFirst();
            uninstallAndRefresh(hotbay, bundle(hotbay, "python"));
            assertThat(tensor.toLongArray()).containsExactly(0, 1, 2);
            assertThat(marker).exists();
            tensor.close();
            eventually("the array has died", () -> Files.notExists(marker));
        }
    }

    @Test
    void aSecondHotbayGetsPythonWhenTheFirstHasStopped() {
        try (Hotbay second = Environment.start()) {
            try (Hotbay first = Environment.start()) {
                first.service(Python.class).define("kept", "def value(): return 5");
                assertThatThrownBy(() -> second.service(Python.class).define("other", ""))
                        .hasMessageContaining("Another Hotbay");
            }
            assertThat(second.service(Python.class).call(Long.class, host(second), "kept.value"))
                    .isEqualTo(5);
        }
    }
}
