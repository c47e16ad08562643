package dev.hotbay.model.internal.serving;

import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.model.ModelStats;
import dev.hotbay.model.internal.engine.StartedEngine;
import dev.hotbay.model.internal.session.LoadedSession;
import dev.hotbay.model.internal.session.SessionOwner;
import dev.hotbay.shared.metric.Counters;
import dev.hotbay.shared.text.Text;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What one model counts, and its notice of staging. */
final class ModelFigures implements SessionOwner {
    private static final Logger LOG = LoggerFactory.getLogger(ModelFigures.class);

    private final String label;
    private final Device device;
    private final Counters counters;
    private final LongAdder runs = new LongAdder();
    private final LongAdder failures = new LongAdder();
    private final LongAdder evictions = new LongAdder();
    private final LongAdder stagings;
    private volatile boolean noticed;
    private volatile @Nullable String problem;

    ModelFigures(String name, Device device, Counters counters) {
        this.device = device;
        this.counters = counters;
        label = Text.printable(name);
        stagings = counters.counter("hotbay.fallbacks", Map.of("what", "model"));
    }

    @Override
    public String label() {
        return label;
    }

    @Override
    public void staged(Tensor tensor) {
        stagings.increment();
        if (!noticed) {
            noticed = true;
            LOG.warn(
                    "The model {} on {} stages tensors, such as a {}. Its engine works in place only on contiguous"
                            + " tensors of the device where it computes; see hotbay:drivers, or hotbay devices.",
                    label,
                    device.id(),
                    tensor);
        }
    }

    @Override
    public void evicted() {
        evictions.increment();
        LOG.debug("Evicted the model {}", label);
    }

    void ran(boolean succeeded) {
        runs.increment();
        if (!succeeded) {
            failures.increment();
            counters.counter("hotbay.failures", Map.of("what", "model", "device", device.id()))
                    .increment();
        }
    }

    void setProblem(@Nullable String message) {
        problem = message;
    }

    ModelStats stats(String name, long generation, LoadedSession session) {
        return new Stats(
                name,
                device.id(),
                device.scope().name(),
                Optional.ofNullable(session.isRetired() ? null : session.engine())
                        .map(StartedEngine::label),
                generation,
                session.bytes(),
                runs.sum(),
                failures.sum(),
                evictions.sum(),
                Optional.ofNullable(problem));
    }

    private record Stats(
            String name,
            String device,
            String scope,
            Optional<String> engine,
            long generation,
            long bytes,
            long runs,
            long failures,
            long evictions,
            Optional<String> problem)
            implements ModelStats {}
}
