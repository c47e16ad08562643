package dev.hotbay.device.internal.stream;

/** One failure on a stream, shared by the work that met it and the work that was skipped because of it. */
final class Failure {
    final RuntimeException cause;

    // Guarded by the queue.
    /** The last work that was queued before the application was told. Later work is not held to it. */
    long reportedAfter = Long.MAX_VALUE;

    boolean thrownBySynchronize;

    Failure(Throwable cause) {
        this.cause = Work.unchecked(cause);
    }
}
