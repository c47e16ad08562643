package dev.hotbay.demo.internal;

import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.shared.text.Text;
import java.time.Duration;
import java.util.Locale;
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
        check(Backoff.SLEEPING.until(holds, PATIENCE), claim);
    }

    static double millisSince(long nanoTime) {
        return (System.nanoTime() - nanoTime) / 1e6;
    }
}
