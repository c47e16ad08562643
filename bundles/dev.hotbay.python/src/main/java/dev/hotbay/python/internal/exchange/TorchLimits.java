package dev.hotbay.python.internal.exchange;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.DlpackException;
import dev.hotbay.dlpack.Layout;

/**
 * What DLPack allows and {@code torch.from_dlpack} does not take, as of PyTorch 2.13: pinned and managed memory, single
 * 4-bit floats, and negative strides. Other consumers get the tensor as it is.
 */
final class TorchLimits {
    private static final DataType FLOAT4_PAIR = new DataType(DataType.FLOAT4_E2M1FN.code(), 4, 2);

    private TorchLimits() {}

    /** Whether the tensor needs another form for the consumer that is calling. Only then is Python asked who that is. */
    static boolean applyTo(Tensor tensor) {
        DlDevice device = tensor.dlpackDevice();
        boolean unusual = !device.equals(device.ordinary())
                || tensor.dataType().equals(DataType.FLOAT4_E2M1FN)
                || tensor.layout().lowestOffset() < 0;
        return unusual && Peers.isCalledByTorch();
    }

    /** Gives a new hold on the same bytes, in a layout that PyTorch takes. */
    static Tensor view(Tensor tensor) {
        Layout layout = tensor.layout();
        if (layout.lowestOffset() < 0) { // PyTorch would abort the process.
            throw new DlpackException("PyTorch cannot view a tensor with a negative stride. Pass copy=True.");
        }
        if (!layout.dataType().equals(DataType.FLOAT4_E2M1FN)) {
            return ValueConverter.share(tensor);
        }
        long[] shape = layout.shape();
        if (shape.length == 0 || shape[shape.length - 1] % 2 != 0 || !layout.isContiguous()) {
            throw new DlpackException("PyTorch holds 4-bit floats in pairs, so it needs a contiguous tensor whose last"
                    + " size is even. This is " + layout + ".");
        }
        shape[shape.length - 1] /= 2;
        try (Buffer bytes = tensor.asBuffer()) {
            return bytes.tensor(FLOAT4_PAIR, shape);
        }
    }
}
