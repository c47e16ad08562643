package dev.hotbay.device.internal.cache;

import dev.hotbay.device.internal.driver.Reaper;
import dev.hotbay.device.internal.driver.Waits;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** Ages the caches, so that memory which nobody needs goes back to the driver for other libraries to use. */
public final class IdleTimer {
    /** Ticks in one idle time. A segment goes at most one tick late. */
    public static final int TICKS = 30;

    private static final long SHORTEST_TICK_NANOS = 1_000_000;

    private final Runnable tick;
    private Duration idleTime;
    private volatile boolean stopped;

    /** Starts it. */
    public IdleTimer(Executor thread, Duration idleTime, Runnable tick) {
        this.tick = tick;
        this.idleTime = idleTime;
        thread.execute(this::run);
    }

    public synchronized void setIdleTime(Duration idleTime) {
        this.idleTime = idleTime;
        notifyAll();
    }

    public synchronized void stop() {
        stopped = true;
        notifyAll();
    }

    private void run() {
        Runnable step = () -> {
            if (awaitTick()) {
                tick.run();
            }
        };
        while (!stopped) {
            Reaper.runLogged(step);
            Thread.interrupted();
        }
    }

    private synchronized boolean awaitTick() {
        Duration before = idleTime;
        long nanos = Math.max(SHORTEST_TICK_NANOS, TimeUnit.NANOSECONDS.convert(before) / TICKS);
        Waits.onMonitor(this, () -> stopped || !idleTime.equals(before), Duration.ofNanos(nanos));
        return !stopped;
    }
}
