package dev.hotbay.device.internal.driver;

import dev.hotbay.core.Metric;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.shared.metric.Counters;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;

/** What has happened on one device since its driver arrived. */
public final class DeviceCounters {
    private final Counters counters = new Counters();
    private final List<LongAdder> copiedBytes;
    private final LongAdder copiesThroughHost = counters.counter("hotbay.fallbacks", Map.of("what", "copy"));
    private final String device;

    /** Not a LongAdder, which may need heap, as work must be able to end when that is full. */
    private final AtomicLong failedWork = new AtomicLong();

    DeviceCounters(String device) {
        copiedBytes = Arrays.stream(CopyKind.values())
                .map(kind -> kind.name().toLowerCase(Locale.ROOT))
                .map(route -> counters.counter("hotbay.copy.bytes", Map.of("device", device, "route", route)))
                .toList();
        this.device = device;
    }

    @SuppressWarnings("EnumOrdinal") // The list is built from values().
    public void copied(CopyKind kind, long bytes) {
        copiedBytes.get(kind.ordinal()).add(bytes);
    }

    public void copiedThroughHost() {
        copiesThroughHost.increment();
    }

    public void workFailed() {
        failedWork.incrementAndGet();
    }

    public List<Metric> metrics() {
        List<Metric> all = new ArrayList<>(counters.metrics());
        all.add(new Metric("hotbay.failures", Map.of("what", "work", "device", device), true, failedWork.get()));
        return all;
    }
}
