package dev.hotbay.model.spi;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * Runs a session, one run at a time though not always on one thread. It is the place for what a run should not make
 * anew: options, arrays of arguments, and the library's wrappers of operands that are equal to the last run's.
 */
@ConsumerType
public interface Runner extends AutoCloseable {
    /**
     * Runs the model on this thread. On an accelerator it may return once the work is queued on the session's stream.
     *
     * @param run the operands, checked against the session's inputs and outputs; valid until this returns
     * @throws dev.hotbay.model.ModelException if the library fails, or was cancelled; the runner stays usable unless it
     *     was cancelled
     */
    void run(Run run);

    /**
     * Makes the present run, or else the next, end as soon as it can. It must not block. Any thread may call it, also
     * from within the {@link Allocator}, but never during or after {@link #close()}. A cancelled runner gets no
     * further run, so nothing has to be reset.
     */
    void cancel();

    /** Releases it. It is called once, never during a run, and should not throw. */
    @Override
    void close();
}
