package dev.hotbay.device.internal.driver;

import dev.hotbay.core.Lease;
import org.jspecify.annotations.Nullable;

/** The queued work whose callback the current thread is in. It may finish what it began, whatever has closed since. */
public interface RunningWork {
    ScopedValue<RunningWork> CURRENT = ScopedValue.newInstance();

    static @Nullable RunningWork current() {
        return CURRENT.isBound() ? CURRENT.get() : null;
    }

    /** The work's own lease on something, if it named that. */
    @Nullable
    Lease leaseOn(Object named);

    /** Takes over a lease, and closes it when the callback returns. */
    void closeOnReturn(Lease lease);
}
