package dev.hotbay.itests.drivers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.DriverGoneException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.rig.Rig;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A driver leaves or is upgraded while its native objects live. */
class LeavingTest extends OnEmulators {
    @ParameterizedTest
    @EnumSource
    void memoryOutlivesItsDriversClassesAndIsThenFreed(Vendor vendor) throws Exception {
        try (Rig rig = Rig.of()) {
            Driver driver = inOwnLoader(vendor);
            WeakReference<ClassLoader> loader =
                    new WeakReference<>(driver.getClass().getClassLoader());
            rig.runtime().addDriver(driver, "1.0.0");
            Device device = rig.device();
            Buffer memory = device.allocate(4096);
            Buffer pinned = device.allocatePinned(4096);
            Buffer shared = vendor == Vendor.ASCEND
                    ? memory
                    : device.sharedMemory().create(4096, target -> target.fill((byte) 6));
            DeviceStream stream = device.newStream();
            stream.fill(memory, (byte) 6);
            stream.copy(memory, pinned);

            rig.runtime().removeDriver(driver);
            driver = null;
            assertThat(waitUntil(() -> {
                        System.gc();
                        return loader.refersTo(null);
                    }))
                    .as("the driver's class loader was collected")
                    .isTrue();
            assertThatThrownBy(() -> device.allocate(1)).isInstanceOf(DriverGoneException.class);
            assertThat(vendor.emulator.read(memory.address(), 4096)).isEqualTo(filled(4096, 6));
            assertThat(pinned.toByteArray()).isEqualTo(filled(4096, 6));
            assertThat(vendor.emulator.read(shared.address(), 4096)).isEqualTo(filled(4096, 6));

            shared.close();
            stream.close();
            memory.close();
            pinned.close();
            assertNothingLeaked(vendor.emulator, "once the last holder has let go");
        }
    }

    @ParameterizedTest
    @EnumSource
    void aNewRevisionTakesOverQueuedWorkAndGraphs(Vendor vendor) throws Exception {
        Driver old = vendor.driver();
        try (Rig rig = Rig.of(old);
                DeviceStream stream = rig.device().newStream();
                Buffer source = rig.device().allocate(4096);
                Buffer target = rig.device().allocate(4096);
                Capture capture = stream.beginCapture()) {
            stream.copy(source, target);
            try (Graph graph = capture.end()) {
                vendor.emulator.stall(stream.handle());
                Completion queued = stream.fill(source, (byte) 4);
                rig.runtime().addDriver(inOwnLoader(vendor), "1.1.0");
                rig.runtime().removeDriver(old);
                assertThat(queued.isDone()).isFalse();
                vendor.emulator.release(stream.handle());
                graph.replay(stream).await(PATIENCE);
                assertThat(target.toByteArray()).isEqualTo(filled(4096, 4));
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void twoThreadsThatLastUsedEachOthersDeviceDropTheirContextsAtOnce(Vendor vendor) {
        Driver driver = vendor.started();
        for (int round = 0; round < 300; round++) {
            List<Owned> contexts = List.of(driver.openContext(0), driver.openContext(1));
            AtomicInteger ready = new AtomicInteger();
            IntFunction<CompletableFuture<Void>> dropping = own -> CompletableFuture.runAsync(
                    () -> {
                        driver.freeMemory(contexts.get(1 - own).handle());
                        ready.incrementAndGet();
                        while (ready.get() < 2) {
                            Thread.yield();
                        }
                        contexts.get(own).release().run();
                    },
                    Thread.ofPlatform().daemon()::start);
            CompletableFuture.allOf(dropping.apply(0), dropping.apply(1)).join();
        }
    }

    /** Loads the driver and its copy of the shared code afresh, as a framework would. */
    private static Driver inOwnLoader(Vendor vendor) throws Exception {
        Class<?> type = vendor.driver().getClass();
        ClassLoader withoutDrivers = new ClassLoader(type.getClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.startsWith("dev.hotbay.driver.") || name.startsWith("dev.hotbay.shared.")) {
                    throw new ClassNotFoundException(name);
                }
                return super.loadClass(name, resolve);
            }
        };
        URL[] bundle = {type.getProtectionDomain().getCodeSource().getLocation()};
        return (Driver) new URLClassLoader(bundle, withoutDrivers)
                .loadClass(type.getName())
                .getConstructor(Map.class)
                .newInstance(Map.of("library", vendor.emulator.driverLibrary().toString()));
    }
}
