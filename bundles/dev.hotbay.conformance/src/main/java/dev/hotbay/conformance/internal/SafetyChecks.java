package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expectFilled;
import static dev.hotbay.conformance.internal.Expect.expectThrows;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.dlpack.TensorDescriptor;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** No mistake in Java code gets as far as native memory. */
final class SafetyChecks {
    private SafetyChecks() {}

    static List<Check> all() {
        return List.of(
                Check.of("safety.use-after-close-throws", SafetyChecks::useAfterClose),
                Check.of("safety.range-out-of-bounds-throws", SafetyChecks::outOfBounds),
                Check.of("safety.sizes-do-not-overflow", SafetyChecks::overflow),
                Check.of("safety.read-only-memory-refuses-writes", SafetyChecks::readOnly),
                Check.of("safety.wrong-device-throws", SafetyChecks::wrongDevice),
                Check.of("safety.segments-die-with-their-loan", SafetyChecks::segments),
                Check.of("safety.null-import-throws-on-access", SafetyChecks::nullImport));
    }

    private static void useAfterClose(Trial trial) {
        DeviceStream stream = trial.stream();
        Buffer open = trial.filled(64, 0);
        Buffer closed = trial.filled(64, 0);
        closed.close();
        expectEach(
                IllegalStateException.class,
                Map.of(
                        "A read", closed::toByteArray,
                        "A write", () -> closed.write(new byte[64]),
                        "A slice", () -> trial.own(closed.slice(0, 8)),
                        "A lease", () -> trial.own(closed.lease()),
                        "A queued fill", () -> stream.fill(closed, (byte) 1),
                        "A queued copy", () -> stream.copy(closed, open),
                        "Foreign work", () -> stream.enqueueForeign(List.of(open, closed), _ -> {})));
        stream.close();
        expectThrows("Work on a closed stream", IllegalStateException.class, () -> stream.fill(open, (byte) 1));
    }

    private static void outOfBounds(Trial trial) {
        Buffer buffer = trial.filled(64, 7);
        MemorySegment eight = MemorySegment.ofArray(new byte[8]);
        Layout reversed = Layout.strided(DataType.UINT8, new long[] {2}, new long[] {-1});
        expectEach(
                IndexOutOfBoundsException.class,
                Map.of(
                        "A read past the end", () -> buffer.read(57, eight),
                        "A write before the start", () -> buffer.write(-1, eight),
                        "A write whose end overflows", () -> buffer.write(Long.MAX_VALUE - 3, eight),
                        "A slice past the end", () -> trial.own(buffer.slice(32, 33)),
                        "A tensor past the end", () -> trial.own(buffer.tensor(DataType.FLOAT32, 17)),
                        "A tensor that steps before the start", () -> trial.own(buffer.tensor(0, reversed))));
        DeviceStream stream = trial.stream();
        Buffer longer = trial.filled(65, 0);
        expectThrows("A copy from a longer buffer", RuntimeException.class, () -> stream.copy(longer, buffer));
        stream.synchronize();
        expectFilled("The buffer afterwards", 7, buffer);
    }

    private static void overflow(Trial trial) {
        Device device = trial.device();
        expectEach(
                IllegalArgumentException.class,
                Map.of(
                        "A negative size", () -> trial.own(device.allocate(-1)),
                        "A shape that overflows",
                                () -> trial.own(device.allocate(DataType.FLOAT32, 1L << 31, 1L << 31))));
        expectThrows(
                "A size that overflows when rounded",
                RuntimeException.class,
                () -> trial.own(device.allocate(Long.MAX_VALUE)));
    }

    private static void readOnly(Trial trial) {
        DeviceStream stream = trial.stream();
        Buffer other = trial.filled(64, 0);
        Buffer view = trial.own(trial.filled(64, 7).asReadOnly());
        expectEach(
                IllegalArgumentException.class,
                Map.of(
                        "A write", () -> view.write(new byte[64]),
                        "A fill", () -> view.fill((byte) 0),
                        "A copy into it", () -> other.copyTo(view),
                        "A queued fill", () -> stream.fill(view, (byte) 0),
                        "A queued copy", () -> stream.copy(other, view),
                        "A write to its slice",
                                () -> trial.own(view.slice(0, 8)).fill((byte) 0),
                        "A write to its tensor",
                                () -> trial.own(view.tensor(DataType.INT32, 16)).write(new int[16])));
        expectFilled("The memory afterwards", 7, view);
    }

    private static void wrongDevice(Trial trial) {
        Device stranger = trial.service(Devices.class).list().stream()
                .filter(other -> !other.kind().equals(trial.device().kind()))
                .findFirst()
                .orElseThrow(() -> new Trial.Skipped("It needs a device of another kind."));
        // Any stream may reach host memory, so the memory must be the accelerator's.
        Device owner =
                stranger.isHost() ? trial.device() : stranger.in(trial.device().scope());
        Buffer buffer = trial.own(owner.allocate(64));
        DeviceStream stream = trial.own((stranger.isHost() ? stranger : trial.device()).newStream());
        expectThrows(
                "A fill on another device's stream",
                IllegalArgumentException.class,
                () -> stream.fill(buffer, (byte) 1));
    }

    private static void segments(Trial trial) {
        if (!trial.device().isHost()) {
            Buffer memory = trial.filled(64, 0);
            expectEach(
                    IllegalStateException.class,
                    Map.of(
                            "A segment of device memory",
                            memory::segment,
                            "A loan of device memory",
                            () -> memory.withSegment(_ -> {})));
        }
        Buffer pinned = trial.own(trial.device().allocatePinned(64));
        List<MemorySegment> escaped = new ArrayList<>();
        pinned.withSegment(escaped::add);
        expectThrows(
                "A segment after its callback",
                IllegalStateException.class,
                () -> escaped.getFirst().fill((byte) 1));
        MemorySegment lasting = pinned.segment().fill((byte) 7);
        expectFilled("Memory written through its segment", 7, pinned);
        pinned.close();
        expectThrows("A segment after its buffer closed", IllegalStateException.class, () -> lasting.fill((byte) 1));
    }

    private static void nullImport(Trial trial) {
        var nowhere = new TensorDescriptor(0, trial.device().dlpackDevice(), Layout.dense(DataType.FLOAT32, 4), false);
        Tensor tensor =
                trial.own(trial.device().importTensor(ManagedTensor.exportUnchecked(nowhere, Abi.VERSIONED, () -> {})));
        DeviceStream stream = trial.stream();
        expectEach(
                IllegalStateException.class,
                Map.of(
                        "A read", tensor::toFloatArray,
                        "A write", () -> tensor.write(new float[4]),
                        "A queued fill", () -> stream.fill(tensor, (byte) 1)));
    }

    private static void expectEach(Class<? extends RuntimeException> type, Map<String, Runnable> mistakes) {
        new TreeMap<>(mistakes).forEach((what, mistake) -> expectThrows(what, type, mistake));
    }
}
