package dev.hotbay.micrometer;

import dev.hotbay.core.Metric;
import dev.hotbay.core.MetricSource;
import dev.hotbay.shared.metric.Totals;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.osgi.framework.BundleContext;
import org.osgi.util.tracker.ServiceTracker;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a meter for each of Hotbay's {@linkplain Metric metrics}. Devices and models come and go, so it reads them all
 * once a second. Any thread may use it.
 */
public final class HotbayMetrics implements MeterBinder, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HotbayMetrics.class);

    private final ServiceTracker<MetricSource, MetricSource> sources;
    private final List<Meters> bound = new ArrayList<>();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofVirtual().name("hotbay-micrometer").factory());

    /**
     * Starts to follow a Hotbay's metrics.
     *
     * @param context the calling bundle's, or {@code hotbay.context()} in a plain program
     */
    public HotbayMetrics(BundleContext context) {
        sources = new ServiceTracker<>(context, MetricSource.class, null);
        sources.open();
        var _ = timer.scheduleWithFixedDelay(this::refresh, 1, 1, TimeUnit.SECONDS);
    }

    /**
     * Adds the meters to a registry.
     *
     * @throws IllegalStateException if this is closed
     */
    @Override
    public synchronized void bindTo(MeterRegistry registry) {
        if (timer.isShutdown()) {
            throw new IllegalStateException("This HotbayMetrics is closed. Make another.");
        }
        if (bound.stream().noneMatch(meters -> meters.areIn(registry))) {
            bound.add(new Meters(registry));
        }
        refresh();
    }

    /** Stops reading, and takes the meters out of their registries. Closing twice is harmless. */
    @Override
    public synchronized void close() {
        timer.shutdownNow();
        sources.close();
        bound.forEach(Meters::remove);
        bound.clear();
    }

    private synchronized void refresh() {
        try {
            Map<String, Metric> now = Totals.of(sources.getTracked().values());
            bound.forEach(meters -> meters.update(now));
        } catch (RuntimeException e) { // It would end the timer.
            LOG.warn("Could not read Hotbay's metrics.", e);
        }
    }
}
