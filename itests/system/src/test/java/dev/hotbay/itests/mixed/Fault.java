package dev.hotbay.itests.mixed;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A failure that a sequence brings about on purpose, and that the work which depends on it shares. */
final class Fault {
    final Class<? extends RuntimeException> type;

    /** Whether a vendor may learn of it only after later work has run, which leaves that work's targets undefined. */
    final boolean late;

    /** Whether {@code await} or {@code synchronize} has thrown it. */
    boolean thrown;

    @Nullable
    Job origin;

    Fault(Class<? extends RuntimeException> type, boolean late) {
        this.type = type;
        this.late = late;
    }

    @Nullable
    Throwable cause() {
        return Objects.requireNonNull(origin).settle();
    }
}
