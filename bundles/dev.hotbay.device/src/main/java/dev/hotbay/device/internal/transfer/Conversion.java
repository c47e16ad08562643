package dev.hotbay.device.internal.transfer;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.internal.convert.Converter;
import dev.hotbay.device.internal.memory.TensorHandle;
import dev.hotbay.dlpack.Layout;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.concurrent.Executor;

/**
 * One blocking copy between tensors of two types. The host converts, so an end that is not dense host memory passes
 * through a temporary, tile by tile.
 */
final class Conversion {
    private static final long TILE_ELEMENTS = 1 << 20;

    private final End source;
    private final End target;
    private final Converter converter;
    private final Executor helpers;
    private final boolean secret;

    private Conversion(End source, End target, Executor helpers) {
        this.source = source;
        this.target = target;
        this.helpers = helpers;
        converter = new Converter(source.tensor.dataType(), target.tensor.dataType());
        secret = source.tensor.allocation().isSecret()
                || target.tensor.allocation().isSecret();
    }

    /** Throws unless one can be converted to the other. Returns false where the types are the same, and a copy does. */
    static boolean check(TensorHandle source, TensorHandle target) {
        source.checkOpen();
        target.checkOpen();
        target.checkWritable();
        if (!Arrays.equals(source.shape(), target.shape())) {
            throw refusal(source, target, "the shapes differ. Reshape or slice one of them");
        }
        if (source.dataType().equals(target.dataType())) {
            return false;
        }
        if (!Tensor.canConvert(source.dataType(), target.dataType())) {
            throw refusal(
                    source,
                    target,
                    "the target must be of float16, bfloat16, float32 or float64, and the source of those or of an"
                            + " 8-bit float. To copy the bytes as they are, use copyTo");
        }
        if (CopyChecks.mayOverlap(source, target)) {
            throw refusal(source, target, "they overlap. Convert into other memory");
        }
        CopyChecks.checkRewrites(target, target.byteSize());
        return true;
    }

    static void run(TensorHandle source, TensorHandle target, Executor helpers) {
        try (Lease from = source.leaseForHost();
                Lease to = target.leaseForHost()) {
            new Conversion(new End(source, from), new End(target, to), helpers).run();
        }
    }

    private void run() {
        Tile from = new Tile(source.tensor.layout(), source.tensor.firstByte());
        Tile to = new Tile(target.tensor.layout(), target.tensor.firstByte());
        if (source.isDenseOnHost() && target.isDenseOnHost()) {
            converter.convert(from.address, to.address, from.layout.elementCount(), helpers);
            return;
        }
        long inBytes = source.temporaryBytes();
        BlockingTransfers.withTemporary(
                inBytes + target.temporaryBytes(),
                secret,
                temporary -> convert(from, to, temporary.asSlice(0, inBytes), temporary.asSlice(inBytes)));
    }

    private void convert(Tile from, Tile to, MemorySegment in, MemorySegment out) {
        Layout layout = from.layout;
        if (layout.elementCount() > TILE_ELEMENTS) {
            int axis = 0;
            while (layout.size(axis) == 1) {
                axis++;
            }
            long size = layout.size(axis);
            convert(from.slice(axis, 0, size / 2), to.slice(axis, 0, size / 2), in, out);
            convert(from.slice(axis, size / 2, size), to.slice(axis, size / 2, size), in, out);
            return;
        }
        if (!source.isDenseOnHost()) {
            source.transfers().read(source.tensor, source.held, CopyShape.gather(layout, from.address, 0), in, secret);
        }
        converter.convert(
                source.isDenseOnHost() ? from.address : in.address(),
                target.isDenseOnHost() ? to.address : out.address(),
                layout.elementCount(),
                helpers);
        if (!target.isDenseOnHost()) {
            CopyShape scatter = CopyShape.gather(to.layout, to.address, 0).swapped();
            target.transfers().write(target.tensor, target.held, scatter, out, secret);
        }
    }

    private static IllegalArgumentException refusal(TensorHandle source, TensorHandle target, String why) {
        return new IllegalArgumentException("Cannot convert a " + source + " to a " + target + ": " + why + ".");
    }

    /** One of the two tensors, and the hold on it. */
    private record End(TensorHandle tensor, Lease held) {
        BlockingTransfers transfers() {
            return (BlockingTransfers) tensor.owner().copies();
        }

        boolean isDenseOnHost() {
            return tensor.isContiguous() && tensor.kind().isHostAccessible();
        }

        long temporaryBytes() {
            long elements = Math.min(tensor.layout().elementCount(), TILE_ELEMENTS);
            return isDenseOnHost() ? 0 : tensor.dataType().byteSize(elements);
        }
    }

    /** Some of a tensor's elements, and the address of the first. */
    private record Tile(Layout layout, long address) {
        Tile slice(int axis, long start, long end) {
            long[] shape = layout.shape();
            shape[axis] = end - start;
            return new Tile(
                    Layout.strided(layout.dataType(), shape, layout.strides()),
                    address + start * layout.stride(axis) * layout.dataType().byteSize(1));
        }
    }
}
