package dev.hotbay.itests.mixed;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Runs sequences on one platform. It goes on after one has failed or hung, with a new Hotbay. */
final class Runner implements AutoCloseable {
    private static final Duration HUNG = Duration.ofSeconds(60);

    private final Platform platform;
    private final Path folder;
    private final List<String> failures = new ArrayList<>();
    private final Map<String, Integer> tally = new ConcurrentSkipListMap<>();
    private @Nullable Installation installation;
    private int sequences;

    Runner(Platform platform, Path folder) {
        this.platform = platform;
        this.folder = folder;
    }

    void run(long seed) {
        if (installation == null) {
            installation = new Installation(platform, folder);
        }
        sequences++;
        var sequence = new Sequence(installation, seed, tally);
        var task = new FutureTask<>(sequence, seed);
        Thread.Builder builder =
                seed % 3 == 0 ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
        builder.name("sequence-" + seed).start(task);
        try {
            task.get(HUNG.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            fail(seed, sequence, e.getCause(), "");
        } catch (TimeoutException e) {
            fail(seed, sequence, new AssertionError("It hung."), threadDump());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    List<String> failures() {
        return failures;
    }

    Map<String, Integer> tally() {
        return tally;
    }

    @Override
    public void close() {
        if (installation != null) {
            installation.close();
            installation = null;
        }
    }

    @Override
    public String toString() {
        return "%s: %d sequences, %d failed; %s".formatted(platform, sequences, failures.size(), tally);
    }

    private void fail(long seed, Sequence sequence, Throwable cause, String threads) {
        String title = "%s failed with -Dhotbay.mixed.seed=%d: %s".formatted(platform, seed, cause);
        failures.add(title);
        System.out.println(title + "\n  " + String.join("\n  ", sequence.history()) + "\n" + threads);
        cause.printStackTrace(System.out);
        sequence.abandon();
        close();
    }

    /** Unlike the other dumps, this one has virtual threads. */
    private String threadDump() {
        Path file = folder.resolve("threads-" + sequences);
        try {
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                    .dumpThreads(file.toAbsolutePath().toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
            return Files.readString(file);
        } catch (IOException e) {
            return "There is no thread dump: " + e;
        }
    }
}
