package dev.hotbay.shared.concurrent;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The place for a result that one thread is making, and that its owner may close before or after it arrives. Either way
 * the result is closed, outside any lock. Thread-safe.
 *
 * @param <T> the result, which may be closed more than once
 */
public final class PendingResult<T> {
    private final Consumer<T> closer;
    private volatile @Nullable T result;
    private volatile boolean closed;

    public PendingResult(Consumer<T> closer) {
        this.closer = closer;
    }

    /** Takes the result over, and says whether it is still wanted. */
    public boolean accept(T made) {
        result = made;
        // Either close() sees the result, or this thread sees that it came too late.
        boolean late = closed;
        if (late) {
            closer.accept(made);
        }
        return !late;
    }

    /** Null until it has arrived. */
    public @Nullable T get() {
        return result;
    }

    public boolean isClosed() {
        return closed;
    }

    public void close() {
        closed = true;
        T made = result;
        if (made != null) {
            closer.accept(made);
        }
    }
}
