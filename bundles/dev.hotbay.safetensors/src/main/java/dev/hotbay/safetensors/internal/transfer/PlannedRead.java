package dev.hotbay.safetensors.internal.transfer;

import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.checkpoint.TensorPart;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.safetensors.internal.format.Header;
import dev.hotbay.safetensors.internal.shard.Shards;
import dev.hotbay.safetensors.internal.shard.StoredTensor;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A part of a tensor, found in its file and known to be readable.
 *
 * @param region null where the stored bytes are taken as they are, or there are none
 */
public record PlannedRead(
        StoredTensor tensor, TensorPart part, @Nullable FileRegion region) {
    /** In the order of their bytes. It reads nothing, and throws whatever is wrong with the plan. */
    public static List<PlannedRead> of(Shards shards, LoadPlan plan) {
        List<TensorPart> parts = plan.resolve(shards.contents());
        List<PlannedRead> reads = new ArrayList<>(parts.size());
        for (TensorPart part : parts) {
            reads.add(of(shards.tensor(part.name()), part));
        }
        return reads;
    }

    public static PlannedRead of(StoredTensor tensor, TensorPart part) {
        boolean plain =
                part.layout().equals(tensor.info().layout()) || part.layout().byteSize() == 0;
        return new PlannedRead(tensor, part, plain ? null : FileRegion.of(tensor, part));
    }

    /** What is loaded, as a header would describe it. */
    public TensorInfo result() {
        Layout layout = part.layout();
        return layout.equals(tensor.info().layout())
                ? tensor.info()
                : new TensorInfo(part.name(), Header.dtypeOf(layout.dataType()), layout);
    }

    boolean converts() {
        return !part.layout().dataType().equals(tensor.info().layout().dataType());
    }

    /** The bytes that the part has in the file, without any gaps. */
    long storedBytes() {
        return region == null ? part.layout().byteSize() : region.layout().byteSize();
    }
}
