package dev.hotbay.shared.transport;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** Runs a native call that may block on a platform thread of its own, so that its caller can give up waiting. */
public final class Detached {
    private Detached() {}

    /** Starts the call on a daemon thread, which ends with it. */
    public static <T> CompletableFuture<T> start(String threadName, Supplier<T> call) {
        return CompletableFuture.supplyAsync(
                call,
                task -> Thread.ofPlatform()
                        .name(threadName)
                        .daemon()
                        .inheritInheritableThreadLocals(false)
                        .start(task));
    }

    /** Waits as {@link Patience} does, then gives the call's result or throws what it threw. */
    public static <T> T await(String what, Duration timeout, CompletableFuture<T> call) {
        Patience.await(what, timeout, call::isDone);
        return result(call);
    }

    /** Gives the result of a call, however long it takes, or throws what it threw. */
    public static <T> T result(CompletableFuture<T> call) {
        try {
            return call.join();
        } catch (CompletionException failure) {
            throw failure.getCause() instanceof RuntimeException cause ? cause : failure;
        }
    }
}
