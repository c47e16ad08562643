package dev.hotbay.device.internal.stream;

import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.driver.Reaper;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.spi.BlockingWaits;
import dev.hotbay.shared.concurrent.Backoff;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One device's thread that asks how far its streams have come. It polls those that someone waits for eagerly, and the
 * rest each millisecond, so that their memory comes back. It runs only while work is in flight.
 */
final class Poller {
    private static final Backoff WHILE_AWAITED = new Backoff(0, 50_000, 1_000_000);
    private static final long SWEEP_NANOS = 1_000_000;

    /** Sweeping takes at most a fifth of this thread's time, however many streams there are. */
    private static final int REST_PER_SWEEP = 4;

    /** From here on, a sleep between polls adds more to a wait than a blocking call's wake-up does. */
    private static final long LONG_WAIT_NANOS = 200_000;

    private static final int MOST_BLOCKED_THREADS = 2;

    private final VendorContext context;
    private final Set<VendorQueue> watched = ConcurrentHashMap.newKeySet();
    private final Set<VendorQueue> awaited = ConcurrentHashMap.newKeySet();
    private final Set<VendorQueue> blockedOn = ConcurrentHashMap.newKeySet();
    private volatile long lastRequest;
    private volatile @Nullable Thread thread;
    private boolean running;

    Poller(VendorContext context) {
        this.context = context;
    }

    synchronized void watch(VendorQueue queue) {
        watched.add(queue);
        if (!running) {
            context.threads().housekeeping().execute(this::run);
            running = true;
        }
    }

    /** Someone waits for a queue that is watched. */
    void expedite(VendorQueue queue) {
        awaited.add(queue);
        wake();
    }

    private void wake() {
        lastRequest = System.nanoTime();
        Thread poller = thread;
        if (poller != null) {
            LockSupport.unpark(poller);
        }
    }

    private void run() {
        thread = Thread.currentThread();
        long nextSweep = System.nanoTime() + SWEEP_NANOS;
        while (goesOn()) {
            try {
                awaited.forEach(this::pollAwaited);
                long now = System.nanoTime();
                if (now - nextSweep >= 0) {
                    watched.forEach(this::sweep);
                    long end = System.nanoTime();
                    nextSweep = end + Math.max(SWEEP_NANOS, REST_PER_SWEEP * (end - now));
                }
            } catch (RuntimeException | Error e) {
                Reaper.logFailure(e); // Every waiter depends on this thread.
            }
            Thread.interrupted();
            WHILE_AWAITED.pause(awaited.isEmpty() ? Long.MAX_VALUE : System.nanoTime() - lastRequest);
        }
    }

    private synchronized boolean goesOn() {
        running = !watched.isEmpty();
        if (!running) {
            thread = null;
        }
        return running;
    }

    private void pollAwaited(VendorQueue queue) {
        queue.poll(queue.wanted());
        queue.ifNotAwaited(() -> awaited.remove(queue));
        if (System.nanoTime() - lastRequest > LONG_WAIT_NANOS
                && blockedOn.size() < MOST_BLOCKED_THREADS
                && awaited.contains(queue)
                && !blockedOn.contains(queue)) {
            block(queue);
        }
    }

    /** During a capture on the device, only the streams that someone waits for are asked. */
    private void sweep(VendorQueue queue) {
        if (!context.reaper().isPaused()) {
            queue.poll(0);
        }
        queue.ifNothingInFlight(() -> {
            watched.remove(queue);
            awaited.remove(queue);
        });
    }

    /** Has another thread sleep in the driver until the queue moves. Polling goes on, as that call has no time-out. */
    private void block(VendorQueue queue) {
        BlockingWaits waits = context.link().find(BlockingWaits.class);
        EventPool.Event event = waits == null ? null : queue.shareNextEvent();
        if (waits == null || event == null) {
            return;
        }
        blockedOn.add(queue);
        context.threads().housekeeping().execute(() -> {
            try (Lease _ = event.lease()) {
                // Outside the count of calls, so that an upgrade does not wait for the device.
                waits.awaitEvent(context.call((_, handle) -> handle), event.handle());
                wake();
            } catch (RuntimeException ignored) {
                // The next poll meets the same fault, and reports it.
            } finally {
                blockedOn.remove(queue);
            }
        });
    }
}
