package dev.hotbay.core;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.CompletionStage;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The end of work that runs later: a copy, a file transfer, a collective or a replay.
 *
 * <p>A completion needs no closing and may be dropped. Neither dropping it nor a time-out cancels the work or lets go
 * of the memory that the work uses.
 */
@ProviderType
public interface Completion {
    /** {@return whether the work has ended, well or badly; never blocks} */
    boolean isDone();

    /**
     * Waits for the work, and throws its failure if it failed.
     *
     * @param timeout the longest time to wait
     * @throws WaitTimeoutException if the work is still going on after that time
     * @throws WaitInterruptedException if this thread is interrupted
     */
    void await(Duration timeout);

    /**
     * Waits for the work, and throws its failure if it failed. Work that depends on a peer has a time-out of its own.
     *
     * @throws WaitInterruptedException if this thread is interrupted
     */
    default void await() {
        await(ChronoUnit.FOREVER.getDuration());
    }

    /** {@return a stage that ends as the work does} */
    CompletionStage<Void> stage();

    /** {@return a completion that has already succeeded} */
    static Completion done() {
        return StageCompletion.DONE;
    }

    /**
     * Adapts a stage, so that a stream can wait for it.
     *
     * @param stage the work
     * @return a completion that ends as the stage does
     */
    static Completion of(CompletionStage<?> stage) {
        return StageCompletion.following(stage);
    }
}
