package dev.hotbay.device.internal.cache;

import dev.hotbay.device.internal.driver.Reaper;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.driver.Waits;
import dev.hotbay.shared.concurrent.Backoff;
import java.util.ArrayList;
import java.util.List;

/**
 * Memory that a DLPack consumer may still be using on a stream that Hotbay does not know. Only a synchronisation of the
 * whole device shows that it is not, and that breaks other libraries' captures. So it is made by a thread that asks for
 * memory, never in the background, for as long as the device has callers.
 */
public final class Quarantine {
    private static final Backoff RETRY = new Backoff(0, 0, 100_000_000);

    private final VendorContext context;
    private List<Runnable> releases = new ArrayList<>();
    private boolean unattended;

    public Quarantine(VendorContext context) {
        this.context = context;
    }

    /** Runs a release after a synchronisation that starts later than this call. */
    public synchronized void add(Runnable release) {
        releases.add(release);
        if (unattended && releases.size() == 1) {
            flushInBackground();
        }
    }

    /** Synchronises the device on this thread and runs the releases. It says whether any ran. */
    public boolean flush() {
        List<Runnable> batch = takeAll();
        if (batch.isEmpty()) {
            return false;
        }
        if (context.reaper().defersFrees() || !context.synchronize()) {
            batch.forEach(this::add);
            return false;
        }
        batch.forEach(Reaper::runLogged);
        return true;
    }

    /** No caller will come any more, as the driver has left. */
    public synchronized void leaveUnattended() {
        unattended = true;
        if (!releases.isEmpty()) {
            flushInBackground();
        }
    }

    private synchronized List<Runnable> takeAll() {
        List<Runnable> batch = releases;
        releases = new ArrayList<>();
        return batch;
    }

    private void flushInBackground() {
        context.reaper().free(() -> {
            List<Runnable> batch = takeAll();
            if (!batch.isEmpty() && RETRY.until(context::synchronize, Waits.VENDOR_CALL)) {
                batch.forEach(Reaper::runLogged);
            } else {
                batch.forEach(this::add);
            }
        });
    }
}
