package dev.hotbay.python.internal.exchange;

import dev.hotbay.core.Completion;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.DlpackException;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.python.internal.capi.CApi;
import dev.hotbay.python.internal.capi.Keywords;
import dev.hotbay.python.internal.capi.Py;
import dev.hotbay.python.internal.capi.Refs;
import dev.hotbay.python.internal.runtime.UpcallGuard;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** {@code __dlpack__} and {@code __dlpack_device__}, as the array API standard has them. */
public final class Exporter {
    private final Keywords keywords = new Keywords("__dlpack__", "stream", "max_version", "dl_device", "copy");
    private final TensorObjects objects;
    private final Devices devices;
    private final UpcallGuard upcalls;
    private final Executor deleters;

    /** The last {@code max_version}, as a consumer passes the same tuple each time. The interpreter lock guards it. */
    private long lastVersion;

    private Abi lastAbi = Abi.LEGACY;

    public Exporter(TensorObjects objects, Devices devices, UpcallGuard upcalls, Executor deleters) {
        this.deleters = deleters;
        this.objects = objects;
        this.devices = devices;
        this.upcalls = upcalls;
    }

    public long dlpackDevice(long self) {
        Tensor tensor = objects.get(self, Py.BUFFER_ERROR);
        DlDevice device = TorchLimits.applyTo(tensor) ? tensor.dlpackDevice().ordinary() : tensor.dlpackDevice();
        return Py.pair(device.type(), device.id());
    }

    /** Takes its arguments by the vectorcall convention. */
    public long dlpack(long self, long arguments, long positional, long names) {
        if (positional != 0) {
            throw Py.raise(Py.TYPE_ERROR, "__dlpack__() takes only keyword arguments.");
        }
        Long stream = null;
        Abi abi = Abi.LEGACY;
        DlDevice wanted = null;
        Boolean copy = null;
        int[] parameters = keywords.indices(names);
        for (int i = 0; i < parameters.length; i++) {
            long value = Py.word(arguments + (long) i * Long.BYTES);
            if (value != Py.NONE) {
                switch (parameters[i]) {
                    case 0 -> stream = Py.asLong(value);
                    case 1 -> abi = abiFor(value);
                    case 2 -> wanted = device(value);
                    default -> copy = Py.checkStatus(CApi.OBJECT_IS_TRUE.call(value)) != 0;
                }
            }
        }
        return Capsules.wrap(export(objects.get(self, Py.BUFFER_ERROR), stream, abi, wanted, copy));
    }

    private Abi abiFor(long maxVersion) {
        if (maxVersion == lastVersion) {
            return lastAbi;
        }
        Abi abi = Py.longAt(maxVersion, 0) >= 1 ? Abi.VERSIONED : Abi.LEGACY;
        if (Py.typeOf(maxVersion) == Py.TUPLE_TYPE) { // A list could change.
            long forgotten = lastVersion;
            lastVersion = Py.retain(maxVersion); // Held, or another tuple could take its address.
            lastAbi = abi;
            Py.release(forgotten);
        }
        return abi;
    }

    /** Reads a pair of device type and id. */
    static DlDevice device(long pair) {
        return new DlDevice(
                Math.clamp(Py.longAt(pair, 0), -1, Integer.MAX_VALUE),
                Math.clamp(Py.longAt(pair, 1), -1, Integer.MAX_VALUE));
    }

    private ManagedTensor export(
            Tensor tensor, @Nullable Long stream, Abi abi, @Nullable DlDevice wanted, @Nullable Boolean copy) {
        boolean toTorch = TorchLimits.applyTo(tensor);
        DlDevice actual = tensor.dlpackDevice();
        DlDevice target = wanted != null ? wanted : toTorch ? actual.ordinary() : actual;
        StreamOrder order = StreamOrder.of(target, stream);
        boolean elsewhere = !target.equals(actual) && !target.equals(actual.ordinary());
        if (elsewhere && Boolean.FALSE.equals(copy)) {
            throw new DlpackException("This tensor is on " + actual + ", and needs a copy to reach " + target + ".");
        }
        if (elsewhere || Boolean.TRUE.equals(copy)) {
            ManagedTensor export = upcalls.unlocked(() -> {
                try (Tensor copied = copy(tensor, target)) {
                    return exportView(copied, toTorch, order, abi);
                }
            });
            return holdingStream(export, order).moveAsCopy();
        }
        // Giving up the interpreter lock costs more than an export that has nothing to wait for.
        boolean ready = order == StreamOrder.Host.DOES_NOT_WAIT
                || (order == StreamOrder.Host.WAITS && tensor.queuedWork().isEmpty());
        ManagedTensor export = ready
                ? exportView(tensor, toTorch, StreamOrder.Host.DOES_NOT_WAIT, abi)
                : upcalls.unlocked(() -> exportView(tensor, toTorch, order, abi));
        return holdingStream(target.equals(actual) ? export : export.moveAsOrdinary(), order);
    }

    /** The consumer's stream must outlive the export, and CuPy destroys one as soon as its Python object dies. */
    private ManagedTensor holdingStream(ManagedTensor export, StreamOrder order) {
        if (!(order instanceof StreamOrder.Queued(long handle)) || handle <= StreamOrder.CUDA_PER_THREAD_STREAM) {
            return export;
        }
        try (export;
                Refs refs = new Refs()) {
            long owner = refs.own(Peers.ownerOfStream(handle));
            if (owner == Py.NONE) {
                return export.move();
            }
            Py.retain(owner);
            Runnable letGo = () -> Py.release(owner);
            ManagedTensor inner = export.move();
            return InternalStructs.create(inner.descriptor(), inner.abi(), () -> {
                inner.close();
                deleters.execute(letGo);
            });
        }
    }

    private static ManagedTensor exportView(Tensor tensor, boolean toTorch, StreamOrder order, Abi abi) {
        if (!toTorch) {
            return order.export(tensor, abi);
        }
        try (Tensor view = TorchLimits.view(tensor)) {
            return order.export(view, abi);
        }
    }

    private Tensor copy(Tensor tensor, DlDevice target) {
        Device device = devices.find(target)
                .orElseThrow(() -> new DlpackException("Hotbay has no device for " + target + "."))
                .in(tensor.device().scope());
        tensor.queuedWork().forEach(Completion::await);
        try (Tensor copy = allocate(device, target, tensor)) {
            tensor.copyTo(copy);
            return ValueConverter.share(copy);
        }
    }

    private static Tensor allocate(Device device, DlDevice target, Tensor like) {
        if (target.isHost() && !device.isHost()) {
            try (Buffer pinned = device.allocatePinned(like.byteSize())) {
                return pinned.tensor(like.dataType(), like.shape());
            }
        }
        return device.allocate(like.dataType(), like.shape());
    }
}
