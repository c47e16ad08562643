package dev.hotbay.safetensors.internal.load;

import static dev.hotbay.safetensors.internal.format.Malformed.quote;

import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.Progress;
import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Memory;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.safetensors.internal.shard.Shards;
import dev.hotbay.safetensors.internal.transfer.FileRegion;
import dev.hotbay.safetensors.internal.transfer.PartReader;
import dev.hotbay.safetensors.internal.transfer.PlannedRead;
import dev.hotbay.safetensors.internal.weights.Offers;
import dev.hotbay.safetensors.internal.weights.WeightsState;
import dev.hotbay.shared.text.Text;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Reads a checkpoint into tensors that exist. Whatever can be known to be wrong is found before the first write. */
final class InPlaceUpdate implements AutoCloseable {
    private static final int FAULTS_SHOWN = 3;

    private final String source;
    private final Map<String, Tensor> targets;
    private final List<PlannedRead> reads;

    /** A view of each read's target, so that the owner may close that meanwhile. */
    private final List<Memory> views = new ArrayList<>();

    InPlaceUpdate(Shards shards, LoadPlan plan, Map<String, Tensor> targets) {
        this.source = Text.printable(shards.path().toString());
        this.targets = targets;
        this.reads = PlannedRead.of(shards, plan.filter(targets::containsKey));
    }

    void run(Loader loader, Device device, Progress progress) {
        checkMatch();
        for (PlannedRead read : reads) {
            Tensor target = targetOf(read);
            checkWritable(read.part().name(), target);
            views.add(target.isContiguous() ? target.asBuffer() : target.reshape(target.shape()));
        }
        for (Memory view : views) {
            view.queuedWork().forEach(Completion::await);
        }
        try (PartReader reader = loader.reader(reads, device, progress)) {
            write(reader);
        }
    }

    @Override
    public void close() {
        views.forEach(Memory::close);
    }

    private void write(PartReader reader) {
        try {
            for (int index = 0; index < reads.size(); index++) {
                switch (views.get(index)) {
                    case Buffer dense -> reader.add(reads.get(index), dense, 0);
                    case Tensor strided -> reader.add(reads.get(index), strided);
                }
            }
            reader.finish();
        } catch (RuntimeException e) {
            // A read that went on could land on top of the caller's next update.
            reader.drain();
            throw new HotbayException(
                    "The update from " + source + " failed part-way, so the tensors may hold a mix of old and new"
                            + " values. Update them again before they are used. The cause: " + e.getMessage(),
                    e);
        }
    }

    private void checkMatch() {
        List<String> faults = new ArrayList<>();
        Set<String> found = new HashSet<>();
        for (PlannedRead read : reads) {
            Layout offered = read.part().layout();
            Layout live = targetOf(read).layout();
            found.add(read.part().name());
            if (!offered.dataType().equals(live.dataType()) || !Arrays.equals(offered.shape(), live.shape())) {
                faults.add(quote(read.part().name()) + " would be " + offered + ", and the live tensor is " + live);
            }
        }
        for (String name : targets.keySet()) {
            if (!found.contains(name)) {
                faults.add(quote(name) + " is missing");
            }
        }
        if (!faults.isEmpty()) {
            int others = faults.size() - FAULTS_SHOWN;
            throw new CheckpointException("Cannot update from " + source + ", and nothing was written: "
                    + String.join("; ", faults.subList(0, Math.min(FAULTS_SHOWN, faults.size())))
                    + (others > 0 ? "; and " + others + " more" : "")
                    + ". Use a checkpoint of the same model, or a plan that slices and converts it to fit.");
        }
    }

    private static void checkWritable(String name, Tensor target) {
        Layout layout = target.layout();
        String prefix = "Cannot update " + quote(name) + " in place, and nothing was written: ";
        if (target.isReadOnly()) {
            throw new IllegalArgumentException(prefix + "it is read-only. Load the checkpoint as new weights.");
        }
        if (Offers.isCopyOffered(target)) {
            throw new IllegalStateException(prefix + "it is one of some weights, and " + WeightsState.SHARED);
        }
        if (!layout.isContiguous() && (FileRegion.isPacked(layout) || isBroadcast(layout))) {
            throw new IllegalArgumentException(
                    prefix + "elements of " + layout + " share bytes. Update the tensor that it views.");
        }
    }

    private static boolean isBroadcast(Layout layout) {
        for (int axis = 0; axis < layout.rank(); axis++) {
            if (layout.size(axis) > 1 && layout.stride(axis) == 0) {
                return true;
            }
        }
        return false;
    }

    private Tensor targetOf(PlannedRead read) {
        return Objects.requireNonNull(targets.get(read.part().name()), "tensor");
    }
}
