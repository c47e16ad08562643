package dev.hotbay.device.internal.cache;

import java.time.Duration;

/** What a cache needs from the device beneath it. */
public interface Upstream {
    /** Has the reaper run a native free. */
    void releaseLater(Runnable release);

    /** Waits for the frees handed over so far, unless a capture defers them. */
    void awaitReleases();

    /** Whether frees are being deferred. */
    boolean isCapturing();

    /** Lets go of what finished work still holds, without waiting. */
    void retireFinishedWork();

    /** Waits that long at most for queued work. */
    void awaitQueuedWork(Duration limit);

    /** Empties every cache of the device. */
    void emptyCaches();
}
