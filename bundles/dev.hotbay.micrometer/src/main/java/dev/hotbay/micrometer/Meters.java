package dev.hotbay.micrometer;

import dev.hotbay.core.Metric;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** Hotbay's meters in one registry. Its binder guards it. */
final class Meters {
    private final MeterRegistry registry;
    private final Map<String, Shown> shown = new HashMap<>();

    Meters(MeterRegistry registry) {
        this.registry = registry;
    }

    boolean areIn(MeterRegistry other) {
        return registry.equals(other);
    }

    void update(Map<String, Metric> now) {
        shown.entrySet().removeIf(each -> !now.containsKey(each.getKey()) && retire(each.getValue()));
        now.forEach((key, metric) -> {
            Shown each = shown.computeIfAbsent(key, _ -> register(metric));
            long before = each.last.getAndSet(metric.value());
            if (each.meter instanceof Counter counter) {
                // A figure that has fallen began again with its bundle.
                counter.increment((double) (metric.value() >= before ? metric.value() - before : metric.value()));
            }
        });
    }

    void remove() {
        shown.values().forEach(each -> registry.remove(each.meter));
    }

    /** Says whether the meter is gone. A counter stays, to go on when its device or bundle comes back. */
    private boolean retire(Shown each) {
        each.last.set(0);
        if (each.meter instanceof Counter) {
            return false;
        }
        registry.remove(each.meter);
        return true;
    }

    private Shown register(Metric metric) {
        List<Tag> tags = metric.tags().entrySet().stream()
                .map(tag -> Tag.of(tag.getKey(), tag.getValue()))
                .toList();
        AtomicLong last = new AtomicLong();
        Meter meter = metric.isCounter()
                ? Counter.builder(metric.name()).tags(tags).register(registry)
                : Gauge.builder(metric.name(), last, AtomicLong::doubleValue)
                        .tags(tags)
                        .register(registry);
        return new Shown(meter, last);
    }

    private record Shown(Meter meter, AtomicLong last) {}
}
