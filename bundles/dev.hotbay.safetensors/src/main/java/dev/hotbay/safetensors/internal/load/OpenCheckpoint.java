package dev.hotbay.safetensors.internal.load;

import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.Progress;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.safetensors.internal.shard.Shards;
import dev.hotbay.safetensors.internal.shard.StoredTensor;
import dev.hotbay.safetensors.internal.transfer.PlannedRead;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Reads chosen tensors, and slices of them, from open shards. */
public final class OpenCheckpoint implements Checkpoint {
    private final Shards shards;
    private final Device device;
    private final Loader loader;
    private volatile boolean closed;

    public OpenCheckpoint(Shards shards, Device device, Loader loader) {
        this.shards = shards;
        this.device = device;
        this.loader = loader;
    }

    @Override
    public List<TensorInfo> contents() {
        return shards.contents();
    }

    @Override
    public Map<String, String> metadata() {
        return shards.metadata();
    }

    @Override
    public Tensor read(String name) {
        return read(name, LoadPlan.all());
    }

    @Override
    public Tensor read(String name, int axis, long start, long end) {
        return read(name, LoadPlan.all().map(whole -> whole.slice(axis, start, end)));
    }

    @Override
    public Weights load(Collection<String> names) {
        checkOpen();
        return loader.load(shards, LoadPlan.of(names), device, Progress.NONE);
    }

    @Override
    public void readInto(Map<String, Tensor> targets, LoadPlan plan, Progress progress) {
        checkOpen();
        try (var update = new InPlaceUpdate(shards, plan, targets)) {
            update.run(loader, device, progress);
        }
    }

    @Override
    public void close() {
        closed = true;
        shards.close();
    }

    private Tensor read(String name, LoadPlan plan) {
        checkOpen();
        StoredTensor tensor = shards.tensor(name);
        return loader.read(
                PlannedRead.of(tensor, plan.resolve(List.of(tensor.info())).getFirst()), device);
    }

    private void checkOpen() {
        if (closed) {
            throw new IllegalStateException("The checkpoint is closed.");
        }
    }
}
