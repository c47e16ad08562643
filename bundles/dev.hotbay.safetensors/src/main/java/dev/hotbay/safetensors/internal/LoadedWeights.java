package dev.hotbay.safetensors.internal;

import dev.hotbay.checkpoint.Progress;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.Completion;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.safetensors.internal.format.Malformed;
import dev.hotbay.shared.text.Text;
import dev.hotbay.storage.Route;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Weights that are in memory. A tensor is made when it is first asked for. */
final class LoadedWeights implements Weights {
    private static final int NAMES_IN_LABEL = 3;

    private final Path source;
    private final Buffer memory;
    private final Placement placement;
    private final Map<String, String> metadata;
    private final Route route;
    private final AtomicReferenceArray<@Nullable View> views;

    /** A tensor, and the handle on it that callers share and cannot close. */
    private record View(Tensor owned, Tensor borrowed) {}

    /** Takes the memory over. */
    LoadedWeights(Path source, Buffer memory, Placement placement, Map<String, String> metadata, Route route) {
        this.source = source;
        this.memory = memory;
        this.placement = placement;
        this.metadata = metadata;
        this.route = route;
        this.views = new AtomicReferenceArray<>(placement.contents().size());
        memory.setLabel(toString());
    }

    /** Allocates once for all the tensors, as page faults and not reads are the cost of a load from the page cache. */
    static LoadedWeights read(Shards shards, Collection<StoredTensor> tensors, Device device, Progress progress) {
        var placement = new Placement(tensors);
        Buffer memory = device.allocate(placement.span());
        try (var window = new TransferWindow(progress)) {
            placement.read(tensors, memory, 0, placement.span(), window);
            return new LoadedWeights(shards.path(), memory, placement, shards.metadata(), window.route());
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
        Map<String, Tensor> tensors = LinkedHashMap.newLinkedHashMap(views.length());
        for (int index = 0; index < views.length(); index++) {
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
        return new LoadedWeights(source, memory.retain(scope), placement, metadata, route);
    }

    @Override
    public Lease lease() {
        return memory.lease();
    }

    @Override
    public void close() {
        memory.close();
        for (int index = 0; index < views.length(); index++) {
            View view = views.get(index);
            if (view != null) {
                view.owned().close();
            }
        }
    }

    /** Without the size, which reports take from the memory. */
    @Override
    public String toString() {
        String names = contents().stream()
                .limit(NAMES_IN_LABEL)
                .map(info -> Malformed.quote(info.name()))
                .collect(Collectors.joining(", "));
        int others = contents().size() - NAMES_IN_LABEL;
        return "weights of " + Text.printable(source.toString()) + " (" + names
                + (others > 0 ? " and " + others + " more" : "") + ")";
    }

    private Tensor view(int index) {
        View view = views.get(index);
        if (view == null) {
            TensorInfo info = contents().get(index);
            Tensor made = memory.tensor(placement.offset(index), info.layout());
            made.setLabel(Text.printable(info.name()));
            // Either close() sees this view, or this thread sees that the memory is closed.
            if (!views.compareAndSet(index, null, new View(made, made.asBorrowed())) || !memory.isOpen()) {
                made.close();
            }
            view = Objects.requireNonNull(views.get(index));
        }
        if (!view.owned().isOpen()) {
            throw new IllegalStateException("The " + this + " are closed.");
        }
        return view.borrowed();
    }
}
