package dev.hotbay.safetensors.internal;

import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.Progress;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.shared.text.Text;
import dev.hotbay.storage.Route;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/** Allocates for what a plan takes of a checkpoint, and reads it there. */
final class Loader {
    private final Scopes scopes;

    Loader(Scopes scopes) {
        this.scopes = scopes;
    }

    /** Allocates once for all the tensors, as page faults and not reads are the cost of a load from the page cache. */
    LoadedWeights load(Shards shards, LoadPlan plan, Device device, Progress progress) {
        List<PlannedRead> reads = PlannedRead.of(shards, plan);
        List<TensorInfo> contents = new ArrayList<>(reads.size());
        reads.forEach(read -> contents.add(read.result()));
        var placement = new Placement(contents);
        var route = new AtomicReference<Route>();
        Consumer<Buffer> read = target -> {
            try (PartReader reader = reader(reads, device, progress)) {
                for (int index = 0; index < reads.size(); index++) {
                    reader.add(reads.get(index), target, placement.offset(index));
                }
                route.set(reader.finish());
            }
        };
        var state = new WeightsState(shards.metadata(), Origin.of(reads, shards));
        Buffer memory = plan.isShareable()
                ? device.sharedMemory().create(placement.span(), read)
                : device.allocate(placement.span());
        try {
            if (plan.isShareable()) {
                state.seal(WeightsState.SHARED);
            } else {
                read.accept(memory);
            }
            return new LoadedWeights(
                    shards.path().toString(), memory, placement, state, Objects.requireNonNull(route.get()));
        } catch (RuntimeException | Error e) {
            memory.close();
            throw e;
        }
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
