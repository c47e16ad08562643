package dev.hotbay.storage.internal.direct;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A value that its first caller computes, holding no lock, while the others wait for it. If that caller throws, the next
 * one tries again.
 */
final class Once<T> {
    private final AtomicReference<@Nullable CompletableFuture<@Nullable T>> attempt = new AtomicReference<>();

    T get(Supplier<T> compute) {
        while (true) {
            CompletableFuture<@Nullable T> earlier = attempt.get();
            if (earlier != null) {
                T value = earlier.join();
                if (value != null) {
                    return value;
                }
            }
            var own = new CompletableFuture<@Nullable T>();
            if (attempt.compareAndSet(earlier, own)) {
                try {
                    T value = compute.get();
                    own.complete(value);
                    return value;
                } finally {
                    own.complete(null);
                }
            }
        }
    }

    /** The value, if it is there already. */
    @Nullable
    T peek() {
        CompletableFuture<@Nullable T> latest = attempt.get();
        return latest == null ? null : latest.getNow(null);
    }

    /** Has the next caller compute it again, unless one is doing so. */
    void forget() {
        CompletableFuture<@Nullable T> latest = attempt.get();
        if (latest != null && latest.isDone()) {
            attempt.compareAndSet(latest, null);
        }
    }
}
