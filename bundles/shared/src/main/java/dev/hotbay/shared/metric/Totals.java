package dev.hotbay.shared.metric;

import dev.hotbay.core.Metric;
import dev.hotbay.core.MetricSource;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;

/** Reads metrics from several sources. */
public final class Totals {
    private Totals() {}

    /** Adds up those of one name and tags, and sorts them under keys such as {@code name{tag=value}}. */
    public static Map<String, Metric> of(Collection<MetricSource> sources) {
        Map<String, Metric> totals = new TreeMap<>();
        for (MetricSource source : sources) {
            for (Metric metric : source.metrics()) {
                totals.merge(metric.name() + new TreeMap<>(metric.tags()), metric, Totals::sum);
            }
        }
        return totals;
    }

    private static Metric sum(Metric one, Metric other) {
        return new Metric(one.name(), one.tags(), one.isCounter(), one.value() + other.value());
    }
}
