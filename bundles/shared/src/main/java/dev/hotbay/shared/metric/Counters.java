package dev.hotbay.shared.metric;

import dev.hotbay.core.Metric;
import dev.hotbay.core.MetricSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** A bundle's counters. Look one up once and keep it; tag it only by what has few values, as none is ever removed. */
public final class Counters implements MetricSource {
    private final Map<Key, LongAdder> counters = new ConcurrentHashMap<>();

    /** The same name and tags give the same counter. All counters of one name need the same tag keys. */
    public LongAdder counter(String name, Map<String, String> tags) {
        return counters.computeIfAbsent(new Key(name, Map.copyOf(tags)), _ -> new LongAdder());
    }

    @Override
    public List<Metric> metrics() {
        return counters.entrySet().stream()
                .map(each -> new Metric(
                        each.getKey().name,
                        each.getKey().tags,
                        true,
                        each.getValue().sum()))
                .toList();
    }

    private record Key(String name, Map<String, String> tags) {}
}
