package dev.hotbay.model.internal.engine;

import dev.hotbay.core.Lease;
import dev.hotbay.model.spi.Engine;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.osgi.framework.Version;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One installed engine. It is started for as long as anything holds it. Call it on platform threads only. */
final class EngineRevision {
    private static final Logger LOG = LoggerFactory.getLogger(EngineRevision.class);

    private final Engine engine;
    private final String label;
    private int holders;

    EngineRevision(Engine engine, Version version) {
        this.engine = engine;
        label = engine.kind() + " " + version;
    }

    Engine engine() {
        return engine;
    }

    String label() {
        return label;
    }

    synchronized Lease start() {
        if (holders == 0) {
            engine.start();
        }
        holders++;
        return Lease.of(this::release);
    }

    /** Says whether it stopped in time. */
    synchronized boolean awaitStop(Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        try {
            for (long left = timeout.toNanos(); holders > 0 && left > 0; left = deadline - System.nanoTime()) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return holders == 0;
    }

    private synchronized void release() {
        if (--holders == 0) {
            try {
                engine.stop();
            } catch (RuntimeException | LinkageError e) {
                LOG.warn("The engine {} failed while stopping", label, e);
            }
            notifyAll();
        }
    }
}
