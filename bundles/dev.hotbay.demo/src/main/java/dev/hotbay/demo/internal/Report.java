package dev.hotbay.demo.internal;

import dev.hotbay.shared.text.Text;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** The demo's numbered lines, which rank 0 prints, and its checks, which every rank makes. */
final class Report {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final boolean speaks;
    private int step;

    Report(int rank) {
        speaks = rank == 0;
    }

    @SuppressWarnings("AnnotateFormatMethod") // the annotation is not among this bundle's dependencies
    void step(String format, Object... values) {
        step++;
        if (speaks) {
            System.out.println(step + ". " + Text.printable(String.format(Locale.ROOT, format, values)));
        }
    }

    static void check(boolean holds, String claim) {
        if (!holds) {
            throw new IllegalStateException("Check failed: " + claim + ".");
        }
    }

    /** Checks something that another thread is about to make true. */
    static void checkSoon(BooleanSupplier holds, String claim) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!holds.getAsBoolean()) {
            check(deadline - System.nanoTime() > 0, claim);
            LockSupport.parkNanos(1_000_000);
        }
    }

    static double millisSince(long nanoTime) {
        return (System.nanoTime() - nanoTime) / 1e6;
    }
}
