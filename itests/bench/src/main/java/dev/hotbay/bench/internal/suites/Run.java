package dev.hotbay.bench.internal.suites;

import dev.hotbay.bench.internal.Arguments;
import dev.hotbay.bench.internal.Resources;
import dev.hotbay.bench.internal.report.Result;
import dev.hotbay.bench.internal.report.Side;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What every suite of one run works with. */
final class Run implements AutoCloseable {
    static final String HOST = "host:0";

    final Arguments arguments;
    final Path folder;
    final Processes processes;
    final PythonPeers python;

    /** Tiny sizes and short times, which check the benchmarks themselves. */
    final boolean quick;

    final List<Result> results = new ArrayList<>();
    private final long start = System.nanoTime();
    private String suite = "";
    private String position = "";
    private boolean emulated;
    private long deadline;

    Run(Arguments arguments) {
        this.arguments = arguments;
        folder = Path.of(arguments.text("scratch"));
        quick = arguments.flag("quick");
        processes = new Processes(folder);
        python = new PythonPeers(this);
    }

    /** Starts a suite, which should be over so long after the run began. */
    void begin(String suite, String position, Duration end, boolean emulated) {
        this.suite = suite;
        this.position = position;
        this.emulated = emulated;
        deadline = start + end.toNanos();
    }

    /** Whether to do this round, counted from 0. A slow machine does fewer, and so ends on time. */
    boolean wantsRound(int round, int most) {
        return round == 0 || (!quick && round < most && System.nanoTime() - deadline < 0);
    }

    void progress(String step) {
        System.err.printf("%4d s  %s %s: %s%n", elapsed().toSeconds(), position, suite, step);
    }

    Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - start);
    }

    long millis(long usual) {
        return quick ? 0 : usual;
    }

    /** The words that give a worker its times, for each contender. */
    List<String> times(long warmMillis, long measureMillis) {
        return List.of("warm=" + millis(warmMillis), "measure=" + millis(measureMillis));
    }

    String device() {
        return arguments.text("device");
    }

    /** Runs a worker under {@code hotbay run} with these options, and returns its output. */
    String worker(String work, String device, List<String> options, List<String> words)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(arguments.all("hotbay"));
        command.add("run");
        command.addAll(arguments.all("option"));
        command.addAll(options);
        command.addAll(List.of(arguments.text("bundle"), "work=" + work, "device=" + device));
        command.addAll(words);
        return processes.run("The benchmark " + suite, command);
    }

    /** Copies a peer's source out of the bundle. */
    Path extract(String name) throws IOException {
        return Files.writeString(folder.resolve(name), Resources.text(Run.class, name));
    }

    void report(String name, Result.Unit unit, Side hotbay, Side peer, @Nullable Double target) {
        results.add(new Result(suite, name, unit, hotbay, peer, quick ? null : target, emulated));
    }

    static String size(long bytes) {
        return bytes >= 1 << 20 ? (bytes >> 20) + "MiB" : bytes >= 1 << 10 ? (bytes >> 10) + "KiB" : bytes + "B";
    }

    static List<String> with(List<String> words, String... more) {
        return Stream.concat(words.stream(), Stream.of(more)).toList();
    }

    @Override
    public void close() {
        processes.close();
    }
}
