package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Completion;

/** Queued work that must end before some memory is touched. */
public interface Prerequisite extends Completion {
    /** Whether it touches no memory any more. It does not ask the device. */
    boolean hasEnded();

    /** Waits for that without taking on the work's failure, and throws if it may never be. */
    void awaitEnd();
}
