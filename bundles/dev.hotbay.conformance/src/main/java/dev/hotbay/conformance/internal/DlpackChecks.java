package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectFilled;
import static dev.hotbay.conformance.internal.Expect.expectSoon;
import static dev.hotbay.conformance.internal.Expect.expectThrows;
import static dev.hotbay.conformance.internal.Trial.KIB;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.DlpackException;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.dlpack.TensorDescriptor;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Tensors go out and come back through both DLPack structs, without a copy. */
final class DlpackChecks {
    private DlpackChecks() {}

    static List<Check> all() {
        return List.of(
                Check.of("dlpack.versioned-round-trip", trial -> roundTrip(trial, Abi.VERSIONED)),
                Check.of("dlpack.legacy-round-trip", trial -> roundTrip(trial, Abi.LEGACY)),
                Check.of("dlpack.offsets-and-strides-survive", DlpackChecks::strides),
                Check.of("dlpack.narrow-types-survive", DlpackChecks::narrowTypes),
                Check.of("dlpack.read-only-survives-or-is-refused", DlpackChecks::readOnly),
                Check.of("dlpack.export-holds-its-memory", DlpackChecks::exportHolds),
                Check.of("dlpack.deleter-runs-once-after-the-last-holder", DlpackChecks::deleterRunsOnce));
    }

    /** Passes the bare struct, so that everything is read back from native memory as a peer would. */
    private static Tensor exchange(Trial trial, Tensor tensor, Abi abi) {
        return trial.own(trial.device()
                .importTensor(ManagedTensor.adoptUnchecked(tensor.toDlpack(abi).detach(), abi)));
    }

    private static Buffer counting(Trial trial) {
        return trial.own(trial.device().upload(MemorySegment.ofArray(new int[] {0, 1, 2, 3, 4, 5, 6, 7})));
    }

    private static void roundTrip(Trial trial, Abi abi) {
        Tensor original = trial.own(counting(trial).tensor(DataType.INT32, 2, 3));
        expectEqual("The exporter's device", trial.device().dlpackDevice(), original.dlpackDevice());
        Tensor returned = exchange(trial, original, abi);
        expectEqual("The address", original.address(), returned.address());
        expectEqual("The layout", original.layout(), returned.layout());
        returned.write(new int[] {9, 8, 7, 6, 5, 4});
        expectEqual("What the exporter sees", new int[] {9, 8, 7, 6, 5, 4}, original.toIntArray());
    }

    private static void strides(Trial trial) {
        expectView(trial, 12, new long[] {4}, new long[] {1}, 3, 4, 5, 6);
        expectView(trial, 8, new long[] {2, 3}, new long[] {3, -1}, 2, 1, 0, 5, 4, 3);
        expectView(trial, 0, new long[] {3}, new long[] {2}, 0, 2, 4);
        expectView(trial, 28, new long[] {4}, new long[] {0}, 7, 7, 7, 7);
        expectView(trial, 20, new long[0], new long[0], 5);
        expectView(trial, 0, new long[] {0, 3}, new long[] {3, 1});
    }

    private static void expectView(Trial trial, long offset, long[] shape, long[] strides, int... expected) {
        Layout layout = Layout.strided(DataType.INT32, shape, strides);
        Tensor once = exchange(trial, trial.own(counting(trial).tensor(offset, layout)), Abi.VERSIONED);
        expectEqual(
                layout + " after two exchanges",
                expected,
                exchange(trial, once, Abi.LEGACY).toIntArray());
    }

    private static void narrowTypes(Trial trial) {
        Buffer bytes = counting(trial);
        for (DataType type : List.of(
                DataType.BOOL,
                DataType.BFLOAT16,
                DataType.FLOAT8_E4M3FN,
                DataType.FLOAT8_E5M2,
                DataType.FLOAT8_E8M0FNU,
                DataType.FLOAT4_E2M1FN)) {
            Tensor original = trial.own(bytes.tensor(type, 16));
            Tensor returned = exchange(trial, original, Abi.VERSIONED);
            expectEqual("The type", type, returned.dataType());
            expectEqual("The bytes of " + type, original.toByteArray(), returned.toByteArray());
        }
    }

    private static void readOnly(Trial trial) {
        Tensor original = trial.own(trial.own(counting(trial).asReadOnly()).tensor(DataType.INT32, 8));
        Tensor returned = exchange(trial, original, Abi.VERSIONED);
        expectThrows("A write to the import", IllegalArgumentException.class, () -> returned.fill((byte) 0));
        expectThrows("A legacy export", DlpackException.class, () -> trial.own(original.toDlpack(Abi.LEGACY)));
    }

    private static void exportHolds(Trial trial) {
        ManagedTensor export;
        try (Tensor tensor = trial.device().allocate(DataType.UINT8, KIB)) {
            tensor.fill((byte) 0x11);
            export = trial.own(tensor.toDlpack(Abi.VERSIONED));
        }
        trial.filled(KIB, 0x22);
        expectFilled(
                "An export whose tensor was closed",
                0x11,
                trial.own(trial.device().importTensor(export)));
        expectThrows(
                "A second import",
                IllegalStateException.class,
                () -> trial.own(trial.device().importTensor(export)));
    }

    private static void deleterRunsOnce(Trial trial) throws InterruptedException {
        Device device = trial.device();
        Buffer backing = trial.filled(KIB, 0);
        var deletions = new AtomicInteger();
        var peers = new TensorDescriptor(
                backing.address(), device.dlpackDevice(), Layout.dense(DataType.UINT8, KIB), false);
        Lease lease = backing.lease();
        Tensor imported = trial.own(device.importTensor(ManagedTensor.exportUnchecked(peers, Abi.VERSIONED, () -> {
            deletions.incrementAndGet();
            lease.close();
        })));
        DeviceStream stream = trial.stream();
        Runnable resume = trial.stall(stream);
        stream.fill(imported, (byte) 4);
        imported.close();
        imported.close();
        expectEqual("Deletions with work still queued", 0, deletions.get());
        resume.run();
        stream.synchronize();
        expectSoon("Deletions after the work", 1, deletions::get);
        expectFilled("The peer's memory", 4, backing);
    }
}
