package dev.hotbay.model.internal.pressure;

import dev.hotbay.core.Scope;

/** A model in memory, from the start of its loading until it has been unloaded. */
public interface Resident {
    Scope scope();

    /** The id of the device that its memory is on. */
    String device();

    /** Whether it may be evicted, and has not been retired already. */
    boolean isEvictable();

    boolean isIdle();

    /** Whether it takes no new runs, and is unloaded when the last has ended. */
    boolean isRetired();

    /** When a run last started or ended, by {@link System#nanoTime()}. */
    long lastUsed();

    void evict();

    /** Whether it is retired and its last run has ended, so that its memory is about to be free. */
    boolean isUnloading();

    boolean isUnloaded();
}
