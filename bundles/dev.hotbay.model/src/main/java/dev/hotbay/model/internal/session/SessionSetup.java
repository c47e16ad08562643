package dev.hotbay.model.internal.session;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.spi.Allocator;
import dev.hotbay.model.spi.Block;
import dev.hotbay.model.spi.Operand;
import dev.hotbay.model.spi.SessionSpec;
import dev.hotbay.shared.text.Text;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the engine is given to open a session, with the session's own allocator and any staged weights. */
final class SessionSetup implements SessionSpec, Allocator, SessionMemory.Requester, AutoCloseable {
    private static final int LONGEST_LIST = 200;

    private final LoadedSession session;
    private final Placement placement;
    private final SessionSource source;
    private final long stream;
    private final Map<String, Operand> weights = new LinkedHashMap<>();
    private final Map<String, Block> staged = new HashMap<>();

    /** Null once the model has been loaded. */
    private volatile @Nullable RunControl loading;

    private volatile @Nullable RuntimeException shortage;

    SessionSetup(LoadedSession session, SessionSource source, long stream, RunControl control) {
        this.session = session;
        this.source = source;
        this.stream = stream;
        loading = control;
        placement = session.placement();
    }

    void bindWeights() {
        SharedWeights shared = source.weights();
        if (shared == null) {
            return;
        }
        for (String name : shared.names()) {
            try (Tensor weight = shared.view(name, session.scope())) {
                long address = placement.reaches(weight) ? weight.address() : stage(name, weight);
                weights.put(name, new Operand(address, weight.layout()));
            }
        }
    }

    /** Throws what loading could not allocate. From now on a shortage fails the runs that are going on. */
    void endLoading() {
        loading = null;
        checkNoShortage();
    }

    /** Lets go of the staged weights that the model does not read. */
    void keepWeights(Set<String> inUse) {
        if (!weights.isEmpty() && inUse.isEmpty()) {
            throw new ModelException("It has no weight named as one in the checkpoint, which holds %s. Give it its own."
                    .formatted(Text.printable(String.join(", ", weights.keySet()), LONGEST_LIST)));
        }
        for (String name : List.copyOf(staged.keySet())) {
            if (!inUse.contains(name)) {
                Objects.requireNonNull(staged.remove(name)).close();
            }
        }
    }

    @Override
    public Path file() {
        return source.file();
    }

    @Override
    public Device device() {
        return placement.compute();
    }

    @Override
    public long stream() {
        return stream;
    }

    @Override
    public Map<String, Operand> weights() {
        return Collections.unmodifiableMap(weights);
    }

    @Override
    public int threads() {
        return source.threads();
    }

    @Override
    public Allocator allocator() {
        return this;
    }

    @Override
    public @Nullable Block allocate(long bytes) {
        return session.memory().allocate(placement.compute(), bytes, this);
    }

    @Override
    public @Nullable Block allocateHost(long bytes) {
        return session.memory().allocate(placement.host(), bytes, this);
    }

    @Override
    public Object token() {
        return SessionSetup.class;
    }

    @Override
    public @Nullable RunControl control() {
        return shortage == null ? loading : null;
    }

    @Override
    public void fail(RuntimeException reason) {
        if (loading == null) {
            session.failRuns(reason);
        } else if (shortage == null) {
            shortage = reason;
        }
    }

    @Override
    public void close() {
        staged.values().forEach(Block::close);
    }

    private long stage(String name, Tensor weight) {
        session.noteStaging(weight);
        Block block = allocate(weight.byteSize());
        checkNoShortage();
        staged.put(name, Objects.requireNonNull(block));
        try (Buffer copy = placement
                .compute()
                .wrapUnchecked(block.address(), weight.byteSize(), placement.computeKind(), () -> {})) {
            weight.copyTo(copy);
        }
        return block.address();
    }

    private void checkNoShortage() {
        RuntimeException reason = shortage;
        if (reason != null) {
            throw reason;
        }
    }
}
