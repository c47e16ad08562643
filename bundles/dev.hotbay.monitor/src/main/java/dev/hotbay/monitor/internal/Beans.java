package dev.hotbay.monitor.internal;

import dev.hotbay.core.MetricSource;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Device;
import dev.hotbay.device.MemoryCache;
import dev.hotbay.shared.metric.Totals;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Function;

/** What JMX shows. Every attribute is read when it is asked for, and none makes a context on an unused device. */
public final class Beans {
    private Beans() {}

    /** One device. */
    public interface DeviceMXBean {
        String getName();

        String getState();

        long getTotalBytes();

        long getOutstandingBytes();

        long getContextReferences();
    }

    /** A device's cache or pinned pool. */
    public interface CacheMXBean {
        Map<String, Long> getStats();

        void emptyCache();

        void resetPeakStats();

        void resetAccumulatedStats();
    }

    /** All scopes, by name. */
    public interface ScopesMXBean {
        Map<String, Long> getUsedBytes();

        Map<String, Long> getPeakBytes();

        Map<String, Long> getQuotaBytes();
    }

    /** What every bundle counts. */
    public interface MetricsMXBean {
        Map<String, Long> getValues();
    }

    record OfSources(List<MetricSource> sources) implements MetricsMXBean {
        @Override
        public Map<String, Long> getValues() {
            Map<String, Long> values = new TreeMap<>();
            Totals.of(sources).forEach((key, metric) -> values.put(key, metric.value()));
            return values;
        }
    }

    record OfDevice(Device device) implements DeviceMXBean {
        @Override
        public String getName() {
            return device.name();
        }

        @Override
        public String getState() {
            return device.state().name();
        }

        @Override
        public long getTotalBytes() {
            return device.totalMemory();
        }

        @Override
        public long getOutstandingBytes() {
            return device.outstandingBytes();
        }

        @Override
        public long getContextReferences() {
            return device.contextReferences();
        }
    }

    record OfCache(MemoryCache cache) implements CacheMXBean {
        @Override
        public Map<String, Long> getStats() {
            return cache.stats().values();
        }

        @Override
        public void emptyCache() {
            cache.emptyCache();
        }

        @Override
        public void resetPeakStats() {
            cache.resetPeakStats();
        }

        @Override
        public void resetAccumulatedStats() {
            cache.resetAccumulatedStats();
        }
    }

    record OfScopes(Scopes scopes) implements ScopesMXBean {
        @Override
        public Map<String, Long> getUsedBytes() {
            return byName(scope -> OptionalLong.of(scope.usedBytes()));
        }

        @Override
        public Map<String, Long> getPeakBytes() {
            return byName(scope -> OptionalLong.of(scope.peakBytes()));
        }

        @Override
        public Map<String, Long> getQuotaBytes() {
            return byName(Scope::quota);
        }

        /** Two revisions of a bundle share a name, so their figures are added. */
        private Map<String, Long> byName(Function<Scope, OptionalLong> figure) {
            Map<String, Long> figures = new TreeMap<>();
            for (Scope scope : scopes.list()) {
                figure.apply(scope).ifPresent(value -> figures.merge(scope.name(), value, Long::sum));
            }
            return figures;
        }
    }
}
