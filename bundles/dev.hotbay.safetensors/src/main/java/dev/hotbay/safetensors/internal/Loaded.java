package dev.hotbay.safetensors.internal;

import dev.hotbay.checkpoint.Progress;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.Completion;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.storage.Route;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Weights that are in memory. A tensor is made when it is first asked for. */
final class Loaded implements Weights {
    private final Buffer memory;
    private final Placement placement;
    private final Map<String, String> metadata;
    private final Route route;
    private final @Nullable Tensor[] views;

    /** Takes the memory over. */
    Loaded(Buffer memory, Placement placement, Map<String, String> metadata, Route route) {
        this.memory = memory;
        this.placement = placement;
        this.metadata = metadata;
        this.route = route;
        this.views = new Tensor[placement.contents().size()];
    }

    /** Allocates once for all the tensors, as page faults and not reads are the cost of a load from the page cache. */
    static Loaded read(
            Collection<StoredTensor> tensors, Map<String, String> metadata, Device device, Progress progress) {
        var placement = new Placement(tensors);
        Buffer memory = device.allocate(placement.span());
        try (var inFlight = new InFlight(progress)) {
            placement.read(tensors, memory, 0, placement.span(), inFlight);
            return new Loaded(memory, placement, metadata, inFlight.route());
        } catch (RuntimeException | Error e) {
            memory.close();
            throw e;
        }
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
        for (int index = 0; index < views.length; index++) {
            tensors.put(contents().get(index).name(), view(index));
        }
        return Collections.unmodifiableMap(tensors);
    }

    @Override
    public List<TensorInfo> contents() {
        return placement.contents();
    }

    @Override
    public Map<String, String> metadata() {
        return metadata;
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
    public Weights retain(Scope scope) {
        return new Loaded(memory.retain(scope), placement, metadata, route);
    }

    @Override
    public synchronized void close() {
        for (Tensor view : views) {
            if (view != null) {
                view.close();
            }
        }
        memory.close();
    }

    @Override
    public String toString() {
        return "weights of " + views.length + " tensors, " + byteSize() + " bytes";
    }

    private synchronized Tensor view(int index) {
        Tensor view = views[index];
        if (view == null || !view.isOpen()) {
            view = memory.tensor(placement.offset(index), contents().get(index).layout());
            views[index] = view;
        }
        return view;
    }
}
