package dev.hotbay.core;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A completion that follows a stage. */
final class StageCompletion implements Completion {
    static final Completion DONE = new StageCompletion(CompletableFuture.allOf());

    private final CompletableFuture<Void> future;

    private StageCompletion(CompletableFuture<Void> future) {
        this.future = future;
    }

    static Completion following(CompletionStage<?> stage) {
        return new StageCompletion(CompletableFuture.allOf(stage.toCompletableFuture()));
    }

    @Override
    public boolean isDone() {
        return future.isDone();
    }

    @Override
    public void await(Duration timeout) {
        try {
            future.get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            throw new WaitTimeoutException(
                    "The work had not ended after " + timeout.toMillis() + " ms. It goes on; wait again or longer.");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new WaitInterruptedException("Interrupted while waiting. The work goes on.");
        } catch (ExecutionException e) {
            switch (e.getCause()) {
                case RuntimeException failure -> throw failure;
                case Error failure -> throw failure;
                case null, default -> throw new HotbayException(String.valueOf(e.getMessage()), e.getCause());
            }
        }
    }

    @Override
    public CompletionStage<Void> stage() {
        return future.minimalCompletionStage();
    }
}
