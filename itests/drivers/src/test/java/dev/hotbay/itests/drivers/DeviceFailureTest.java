package dev.hotbay.itests.drivers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.hotbay.core.Completion;
import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceEvent;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Knob;
import dev.hotbay.ffm.NativeCallException;
import dev.hotbay.rig.Rig;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A vendor's failures as an application meets them. */
class DeviceFailureTest extends OnEmulators {
    @ParameterizedTest
    @EnumSource
    void aFailureAtAnyCallIsAnErrorOrHarmlessAndNeverWrongBytes(Vendor vendor) {
        atEveryCall(vendor, vendor.emulator::failNth, HotbayException.class);
    }

    @ParameterizedTest
    @EnumSource
    void losingTheDeviceAtAnyCallStillLetsEverythingClose(Vendor vendor) {
        atEveryCall(vendor, vendor.emulator::loseAtNth, DeviceLostException.class);
    }

    @ParameterizedTest
    @EnumSource
    void aStickyErrorLosesOneDeviceAndFailsItsQueuedWork(Vendor vendor) {
        try (Rig rig = Rig.of(vendor.driver());
                DeviceStream stream = rig.device().newStream();
                Buffer buffer = rig.device().allocate(4096)) {
            Device device = rig.device();
            vendor.emulator.stall(stream.handle());
            Completion queued = stream.fill(buffer, (byte) 1);
            vendor.emulator.lose(0);
            assertThatThrownBy(() -> queued.await(PATIENCE)).isInstanceOf(DeviceLostException.class);
            assertThat(device.state()).isEqualTo(DeviceState.LOST);
            assertThatThrownBy(() -> device.allocate(1))
                    .isInstanceOfSatisfying(
                            DeviceLostException.class,
                            lost -> assertThat(lost.code()).isPresent())
                    .hasMessageContaining(vendor.pick("nvidia-smi", "amd-smi", "npu-smi"));
            try (Buffer other = rig.device(vendor.id(1)).allocateZeroed(8)) {
                assertThat(other.toByteArray()).isEqualTo(new byte[8]);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void runningOutOfMemoryNamesTheCallAndLeavesTheDeviceUsable(Vendor vendor) {
        vendor.emulator.set(Knob.DEVICE_BYTES, 64L << 20);
        try (Rig rig = Rig.of(vendor.driver())) {
            Device device = rig.device(vendor.id(3));
            assertThatThrownBy(() -> device.allocate(128L << 20))
                    .isInstanceOfSatisfying(
                            MemoryExhaustedException.class,
                            e -> assertThat(e.code()).isPresent())
                    .hasMessageContainingAll(
                            vendor.pick("cuMemAlloc_v2", "hipMalloc", "aclrtMalloc") + " of 134217728 bytes",
                            vendor.pick(
                                    "CUDA_ERROR_OUT_OF_MEMORY",
                                    "hipErrorOutOfMemory",
                                    "ACL_ERROR_RT_MEMORY_ALLOCATION"));
            device.allocate(40L << 20).close();
            device.allocate(50L << 20).close();
        }
    }

    @Test
    void anAscendStreamStopsAtAFailureWhereTheChipAllowsIt() {
        try (Rig rig = Rig.of(Vendor.ASCEND.driver());
                DeviceStream stream = rig.device().newStream()) {
            assertThat(Emulator.ASCEND.lastArguments("aclrtSetStreamFailureMode"))
                    .startsWith(stream.handle(), 1);
            Emulator.ASCEND.fail("aclrtSetStreamFailureMode", 207_000);
            rig.device().newStream().close();
            assertThat(Emulator.ASCEND.failedCall()).hasValue("aclrtSetStreamFailureMode");
        }
    }

    private void atEveryCall(Vendor vendor, LongConsumer inject, Class<? extends Throwable> expected) {
        assertThat(atEveryCall(vendor.emulator, n -> runOnce(vendor, () -> inject.accept(n), expected)))
                .isGreaterThan(100);
    }

    private void runOnce(Vendor vendor, Runnable inject, Class<? extends Throwable> expected) {
        Emulator emulator = vendor.emulator;
        try (CapturedLog log = new CapturedLog()) {
            Throwable thrown;
            Set<String> refused = ConcurrentHashMap.newKeySet();
            try (Rig rig = Rig.of(notingRefusedReleases(vendor.driver(), refused))) {
                inject.run();
                thrown = catchThrowable(() -> work(rig.device()));
                emulator.clearFailures();
            }
            String failed = emulator.failedCall().orElse("no call");
            if (thrown != null && !expected.isInstance(thrown)) {
                throw new AssertionError("After " + failed + " failed", thrown);
            }
            if (thrown != null) {
                assertThat(thrown).hasMessageContaining(" failed with code ");
            }
            BooleanSupplier excused =
                    () -> refused.contains(failed) || log.text().contains("Could not release");
            waitUntil(() -> excused.getAsBoolean() || isClean(emulator));
            if (!excused.getAsBoolean()) {
                assertNothingLeaked(emulator, "after " + failed + " failed: " + log.text());
            }
        }
    }

    /** What the vendor refuses to release stays alive, through no fault of Hotbay's. */
    private static Driver notingRefusedReleases(Driver driver, Set<String> refused) {
        Class<?>[] types = {Driver.class, Streams.class, Graphs.class};
        return (Driver) Proxy.newProxyInstance(Driver.class.getClassLoader(), types, (proxy, method, arguments) -> {
            if (method.isDefault()) {
                return InvocationHandler.invokeDefault(proxy, method, arguments);
            }
            if (method.getName().equals("equals")) {
                return proxy == arguments[0];
            }
            try {
                Object result = method.invoke(driver, arguments);
                return result instanceof Owned made ? new Owned(made.handle(), () -> release(made, refused)) : result;
            } catch (InvocationTargetException thrown) {
                throw thrown.getCause();
            }
        });
    }

    private static void release(Owned made, Set<String> refused) {
        try {
            made.release().run();
        } catch (NativeCallException failure) {
            refused.add(failure.function());
            throw failure;
        }
    }

    private static void work(Device device) {
        try (DeviceStream stream = device.newStream();
                DeviceStream second = device.newStream();
                Buffer pinned = device.allocatePinned(4096);
                Buffer first = device.allocate(4096);
                Buffer copy = stream.allocate(4096)) {
            pinned.write(filled(4096, 1));
            try (DeviceEvent start = stream.record()) {
                second.waitFor(stream.copy(pinned, first));
                second.enqueueForeign(List.of(first), _ -> {});
                second.copy(first, copy);
                try (DeviceEvent end = second.record()) {
                    stream.synchronize();
                    second.synchronize();
                    end.elapsedSince(start);
                }
            }
            assertThat(copy.toByteArray()).isEqualTo(filled(4096, 1));
            try (Capture capture = stream.beginCapture()) {
                stream.fill(copy, (byte) 2);
                try (Graph graph = capture.end()) {
                    graph.replay(stream).await(PATIENCE);
                    assertThat(copy.toByteArray()).isEqualTo(filled(4096, 2));
                }
            }
        }
    }
}
