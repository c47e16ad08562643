package dev.hotbay.safetensors.internal.weights;

import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.Offer;
import dev.hotbay.checkpoint.Progress;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.spi.MemoryHolder;
import dev.hotbay.safetensors.internal.format.Malformed;
import dev.hotbay.shared.text.ShareNames;
import dev.hotbay.shared.text.Text;
import dev.hotbay.storage.Route;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Weights that are in memory. A tensor is made when it is first asked for. */
public final class LoadedWeights implements Weights, MemoryHolder {
    private static final int NAMES_IN_LABEL = 3;

    private final String source;
    private final Buffer memory;
    private final Placement placement;
    private final WeightsState state;
    private final Route route;

    /** Written under its own lock. A view is immutable, so it may be read without. */
    private final @Nullable View[] views;

    /** A tensor, and the handle on it that callers share and cannot close. */
    private record View(Tensor owned, Tensor nonOwning) {}

    /**
     * Takes the memory over.
     *
     * @param source where they are from, for reports
     */
    public LoadedWeights(String source, Buffer memory, Placement placement, WeightsState state, Route route) {
        this.source = source;
        this.memory = memory;
        this.placement = placement;
        this.state = state;
        this.route = route;
        this.views = new View[placement.contents().size()];
        memory.setLabel(toString());
    }

    @Override
    public Completion loaded() {
        return Completion.done();
    }

    @Override
    public Tensor tensor(String name) {
        return view(placement.indexOf(name));
    }

    @Override
    public Map<String, Tensor> tensors() {
        Map<String, Tensor> tensors = LinkedHashMap.newLinkedHashMap(views.length);
        List<TensorInfo> contents = contents();
        for (int index = 0; index < views.length; index++) {
            tensors.put(contents.get(index).name(), view(index));
        }
        return Collections.unmodifiableMap(tensors);
    }

    @Override
    public List<TensorInfo> contents() {
        return placement.contents();
    }

    @Override
    public Map<String, String> metadata() {
        return state.metadata();
    }

    @Override
    public long byteSize() {
        return placement.byteSize();
    }

    @Override
    public Route route() {
        return route;
    }

    @Override
    public void update(Checkpoint checkpoint, Progress progress) {
        checkOpen();
        state.update(origin -> {
            Map<String, Tensor> targets = tensors();
            checkpoint.readInto(targets, origin.planFor(checkpoint.contents(), targets.keySet()), progress);
            return checkpoint.metadata();
        });
    }

    @Override
    public Offer share(String name) {
        ShareNames.check(name);
        checkOpen();
        return state.share(() -> state.offers().add(name, memory, Attachment.describe(contents(), metadata())));
    }

    @Override
    public Weights retain(Scope scope) {
        return new LoadedWeights(source, memory.retain(scope), placement, state, route);
    }

    @Override
    public Lease lease() {
        return memory.lease();
    }

    @Override
    public Leasable heldMemory() {
        return memory.forReading();
    }

    @Override
    public void close() {
        memory.close();
        state.offers().closeAllOf(memory);
        @Nullable View[] made;
        // With the memory closed, no more can be made.
        synchronized (views) {
            made = views.clone();
        }
        for (View view : made) {
            if (view != null) {
                view.owned().close();
            }
        }
    }

    /** Without the size, which reports take from the memory. */
    @Override
    public String toString() {
        var names = new StringJoiner(", ");
        for (TensorInfo info : contents().subList(0, Math.min(NAMES_IN_LABEL, views.length))) {
            names.add(Malformed.quote(info.name()));
        }
        int others = contents().size() - NAMES_IN_LABEL;
        return "weights of " + Text.printable(source) + " (" + names + (others > 0 ? " and " + others + " more" : "")
                + ")";
    }

    private void checkOpen() {
        if (!memory.isOpen()) {
            throw new IllegalStateException("The " + this + " are closed.");
        }
    }

    private Tensor view(int index) {
        View view = views[index];
        if (view == null) {
            view = makeView(index);
        }
        if (!view.owned().isOpen()) {
            throw new IllegalStateException("The " + this + " are closed.");
        }
        return view.nonOwning();
    }

    private View makeView(int index) {
        synchronized (views) {
            View view = views[index];
            if (view == null) {
                TensorInfo info = contents().get(index);
                Tensor made = memory.tensor(placement.offset(index), info.layout());
                made.setLabel(info.name());
                view = new View(made, made.asNonOwning());
                views[index] = view;
            }
            return view;
        }
    }
}
