package dev.hotbay.device.internal.cache;

/** What a cache needs from the rest of its device. */
public interface Upstream {
    /** Lets go of what finished work still holds, without waiting. */
    void retireFinishedWork();

    /** Whether no work is queued, so that a free has nothing of Hotbay's to wait for. */
    boolean isIdle();

    /** Empties every cache of the device. */
    void emptyCaches();

    /** Zeroes device memory and waits for that, even while the driver is stopping. */
    void clear(long address, long bytes);
}
