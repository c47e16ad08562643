package dev.hotbay.device.internal.graph;

import dev.hotbay.core.Completion;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** The completion of work that was recorded, not run. */
public enum RecordedCompletion implements Completion {
    INSTANCE;

    @Override
    public boolean isDone() {
        return true;
    }

    @Override
    public void await(Duration timeout) {
        throw neverRuns();
    }

    @Override
    public CompletionStage<Void> stage() {
        return CompletableFuture.failedStage(neverRuns());
    }

    private static IllegalStateException neverRuns() {
        return new IllegalStateException("This work was captured, not run. Wait for a replay of its graph instead.");
    }
}
