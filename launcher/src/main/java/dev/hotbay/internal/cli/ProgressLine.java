package dev.hotbay.internal.cli;

import dev.hotbay.checkpoint.Progress;
import dev.hotbay.shared.concurrent.PlatformThreads;
import dev.hotbay.shared.text.Text;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** One line on standard error that follows long work, if that is a terminal. Short work never shows it. */
final class ProgressLine implements Progress, AutoCloseable {
    private static final long FIRST_MILLIS = 300;
    private static final long EVERY_MILLIS = 100;
    private static final int WIDTH = 36;
    private static final String CLEAR_LINE = "\r\033[K";

    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(PlatformThreads.factory("hotbay-progress"));
    private final long start = System.nanoTime();
    private volatile String work;
    private volatile int percent = -1;
    private volatile boolean shown;

    ProgressLine(String work) {
        this.work = work;
        if (Ranks.isFirst() && Terminal.isTerminal(Terminal.ERROR) && !"dumb".equals(System.getenv("TERM"))) {
            var _ = timer.scheduleWithFixedDelay(this::draw, FIRST_MILLIS, EVERY_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    void describe(String work) {
        this.work = work;
    }

    @Override
    public void advanced(long done, long total) {
        percent = total == 0 ? 100 : (int) (100.0 * done / total);
    }

    @Override
    public void close() {
        timer.close();
        if (shown) {
            System.err.print(CLEAR_LINE);
        }
    }

    private void draw() {
        shown = true;
        int now = percent;
        String bar = now < 0 ? "" : " [%-25s] %d%%".formatted("#".repeat(now / 4), now);
        long seconds = Duration.ofNanos(System.nanoTime() - start).toSeconds();
        System.err.print(CLEAR_LINE + Text.printable(work, WIDTH) + bar + "  " + seconds + " s");
    }
}
