package dev.hotbay.storage.internal.transfer;

import dev.hotbay.core.Metric;
import dev.hotbay.core.MetricSource;
import dev.hotbay.shared.metric.Counters;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.internal.posix.Direction;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** Counts each transfer when it ends. */
public final class TransferMetrics implements MetricSource {
    private final Counters counters = new Counters();
    // Not keyed by a record: the JDK caches its hashCode by its members' types, which would keep this bundle loaded.
    private final Map<List<?>, LongAdder> bytes = new ConcurrentHashMap<>();
    private final LongAdder fallbacks = counters.counter("hotbay.fallbacks", Map.of("what", "storage"));
    private final IoQueue queue;

    public TransferMetrics(IoQueue queue) {
        this.queue = queue;
    }

    public void moved(String device, Direction direction, TransferProgress progress) {
        for (Route.Kind route : Route.Kind.values()) {
            long moved = progress.bytesBy(route);
            if (moved > 0) {
                bytes.computeIfAbsent(List.of(device, route, direction), _ -> counter(device, route, direction))
                        .add(moved);
            }
        }
    }

    public void fellBack() {
        fallbacks.increment();
    }

    public void failed(String device) {
        counters.counter("hotbay.failures", Map.of("what", "storage", "device", device))
                .increment();
    }

    @Override
    public List<Metric> metrics() {
        List<Metric> all = new ArrayList<>(counters.metrics());
        all.add(new Metric("hotbay.storage.queue.depth", Map.of(), false, queue.depth()));
        return all;
    }

    private LongAdder counter(String device, Route.Kind route, Direction direction) {
        return counters.counter(
                "hotbay.storage.bytes",
                Map.of("device", device, "route", route.toString(), "direction", direction.toString()));
    }
}
