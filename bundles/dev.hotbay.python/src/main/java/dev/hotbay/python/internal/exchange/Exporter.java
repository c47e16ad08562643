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
import dev.hotbay.python.internal.runtime.Interpreter;
import dev.hotbay.python.internal.runtime.UpcallGuard;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code __dlpack__} and {@code __dlpack_device__}, as the array API standard has them. */
public final class Exporter {
    private final Keywords keywords = new Keywords("__dlpack__", "stream", "max_version", "dl_device", "copy");
    private final TensorObjects objects;
    private final Devices devices;
    private final UpcallGuard upcalls;

    public Exporter(TensorObjects objects, Devices devices, UpcallGuard upcalls) {
        this.objects = objects;
        this.devices = devices;
        this.upcalls = upcalls;
    }

    public long dlpackDevice(long self) {
        DlDevice device = objects.get(self, Py.BUFFER_ERROR).dlpackDevice();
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
                    case 1 -> abi = Py.longAt(value, 0) >= 1 ? Abi.VERSIONED : Abi.LEGACY;
                    case 2 -> wanted = device(value);
                    default -> copy = Py.checkStatus(CApi.OBJECT_IS_TRUE.call(value)) != 0;
                }
            }
        }
        return Capsules.wrap(export(objects.get(self, Py.BUFFER_ERROR), stream, abi, wanted, copy));
    }

    /** Reads a pair of device type and id. */
    public static DlDevice device(long pair) {
        return new DlDevice(
                Math.clamp(Py.longAt(pair, 0), -1, Integer.MAX_VALUE),
                Math.clamp(Py.longAt(pair, 1), -1, Integer.MAX_VALUE));
    }

    private ManagedTensor export(
            Tensor tensor, @Nullable Long stream, Abi abi, @Nullable DlDevice wanted, @Nullable Boolean copy) {
        DlDevice actual = tensor.dlpackDevice();
        DlDevice target = wanted == null ? actual : wanted;
        StreamOrder order = StreamOrder.of(target, stream);
        boolean elsewhere = wanted != null && !wanted.equals(actual);
        if (elsewhere && Boolean.FALSE.equals(copy)) {
            throw new DlpackException("This tensor is on " + actual + ", and needs a copy to reach " + target + ".");
        }
        if (elsewhere || Boolean.TRUE.equals(copy)) {
            return upcalls.unlocked(() -> exportCopy(tensor, abi, target));
        }
        if (tensor.layout().lowestOffset() < 0) {
            refuseToPyTorch();
        }
        List<Completion> work = tensor.queuedWork();
        if (!work.isEmpty()) {
            upcalls.runUnlocked(() -> order.after(work, tensor.device()));
        }
        return tensor.toDlpack(abi);
    }

    /** PyTorch has no negative strides, and aborts the process when it is given one. */
    private static void refuseToPyTorch() {
        try (Refs refs = new Refs()) {
            if (refs.own(Py.callMethod("is_called_by_torch", refs.own(Py.module(Interpreter.HOST_MODULE))))
                    == Py.TRUE) {
                throw new DlpackException("PyTorch cannot view a tensor with a negative stride. Pass copy=True.");
            }
        }
    }

    /** The copy is complete on return, so no stream needs to wait for it. */
    private ManagedTensor exportCopy(Tensor tensor, Abi abi, DlDevice target) {
        Device device = devices.find(target)
                .orElseThrow(() -> new DlpackException("Hotbay has no device for " + target + "."))
                .in(tensor.device().scope());
        tensor.queuedWork().forEach(Completion::await);
        try (Tensor copy = allocate(device, target, tensor)) {
            tensor.copyTo(copy);
            return copy.toDlpack(abi).moveAsCopy();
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
