package dev.hotbay.device.internal.stream;

import dev.hotbay.core.Completion;

/** A capture, as the queue that it owns sees it. */
public interface Recorder {
    /** Takes over work whose holds have been acquired, also if it throws. */
    Completion record(Work work);

    boolean wasBegunByThisThread();

    /** Ends it without a graph. */
    void abandon();

    static IllegalStateException cannotCapture(String what) {
        return new IllegalStateException(what + " cannot be part of a capture. Do it before the capture, or after.");
    }
}
