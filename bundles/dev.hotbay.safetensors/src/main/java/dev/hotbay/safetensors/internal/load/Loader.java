package dev.hotbay.safetensors.internal.load;

import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.Progress;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.checkpoint.TensorPart;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.safetensors.internal.shard.Shards;
import dev.hotbay.safetensors.internal.shard.StoredTensor;
import dev.hotbay.safetensors.internal.transfer.PartReader;
import dev.hotbay.safetensors.internal.transfer.PlannedRead;
import dev.hotbay.safetensors.internal.transfer.ReadBatcher;
import dev.hotbay.safetensors.internal.transfer.TransferWindow;
import dev.hotbay.safetensors.internal.weights.LoadedWeights;
import dev.hotbay.safetensors.internal.weights.Origin;
import dev.hotbay.safetensors.internal.weights.Placement;
import dev.hotbay.safetensors.internal.weights.WeightsState;
import dev.hotbay.shared.text.Text;
import dev.hotbay.storage.Route;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;

/** Allocates for what a plan takes of a checkpoint, and reads it there. */
public final class Loader {
    private final Scopes scopes;

    public Loader(Scopes scopes) {
        this.scopes = scopes;
    }

    /** Allocates once for all the tensors, as page faults and not reads are the cost of a load from the page cache. */
    public LoadedWeights load(Shards shards, LoadPlan plan, Device device, Progress progress) {
        if (plan.equals(LoadPlan.all())) {
            var placement = new Placement(shards.contents());
            return load(shards, placement, Origin.WHOLE, false, device, target -> {
                try (var window = new TransferWindow(progress)) {
                    window.expect(placement.byteSize());
                    readAsStored(shards, placement, target, 0, placement.span(), window);
                    return window.route();
                }
            });
        }
        List<PlannedRead> reads = PlannedRead.of(shards, plan);
        List<TensorInfo> contents = new ArrayList<>(reads.size());
        Map<String, TensorPart> altered = new HashMap<>();
        for (PlannedRead read : reads) {
            contents.add(read.result());
            if (!read.part().layout().equals(read.part().stored().layout())) {
                altered.put(read.part().name(), read.part());
            }
        }
        var placement = new Placement(contents);
        var origin = new Origin(altered, reads.size() == shards.contents().size());
        return load(shards, placement, origin, plan.isShareable(), device, target -> {
            try (PartReader reader = reader(reads, device, progress)) {
                for (int index = 0; index < reads.size(); index++) {
                    reader.add(reads.get(index), target, placement.offset(index));
                }
                return reader.finish();
            }
        });
    }

    private static LoadedWeights load(
            Shards shards,
            Placement placement,
            Origin origin,
            boolean shareable,
            Device device,
            Function<Buffer, Route> read) {
        var state = new WeightsState(shards.metadata(), origin);
        var route = new AtomicReference<Route>();
        Buffer memory = shareable
                ? device.sharedMemory().create(placement.span(), target -> route.set(read.apply(target)))
                : device.allocate(placement.span());
        try {
            if (shareable) {
                state.seal(WeightsState.SHARED);
            } else {
                route.set(read.apply(memory));
            }
            return new LoadedWeights(
                    shards.path().toString(), memory, placement, state, Objects.requireNonNull(route.get()));
        } catch (RuntimeException | Error e) {
            memory.close();
            throw e;
        }
    }

    /** Reads what belongs between two offsets of memory that is to hold all of a checkpoint as it is stored. */
    static void readAsStored(
            Shards shards, Placement placement, Buffer target, long from, long to, TransferWindow window) {
        var reads = new ReadBatcher(window);
        List<StoredTensor> tensors = shards.tensors();
        for (int index = 0; index < tensors.size(); index++) {
            StoredTensor tensor = tensors.get(index);
            long offset = placement.offset(index);
            long skipped = Math.max(0, from - offset);
            reads.add(
                    tensor.file(),
                    tensor.position() + skipped,
                    target,
                    offset + skipped,
                    placement.bytesBetween(index, from, to));
        }
        reads.flush();
        window.awaitAll();
    }

    /** One part, in memory of its own. */
    Tensor read(PlannedRead read, Device device) {
        try (Buffer memory = device.allocate(read.part().layout().byteSize());
                PartReader reader = reader(List.of(read), device, Progress.NONE)) {
            reader.add(read, memory, 0);
            reader.finish();
            Tensor tensor = memory.tensor(0, read.part().layout());
            tensor.setLabel(Text.printable(read.part().name()));
            return tensor;
        }
    }

    /** Scratch memory counts against nobody's quota, except an isolated scope's, whose bytes must stay within it. */
    PartReader reader(List<PlannedRead> reads, Device device, Progress progress) {
        return new PartReader(reads, device.scope().isIsolated() ? device : device.in(scopes.own()), progress);
    }
}
