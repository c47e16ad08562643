package dev.hotbay.bench.internal.suites;

import dev.hotbay.bench.internal.report.Result;
import dev.hotbay.bench.internal.report.Side;
import dev.hotbay.bench.internal.support.Arguments;
import dev.hotbay.bench.internal.support.Resources;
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

    /** Put before a peer's program, this has the C library use huge pages and keep what is freed, to spare page faults. */
    static final List<String> KEEPING_MEMORY = List.of(
            "env",
            "MALLOC_MMAP_THRESHOLD_=4000000000",
            "MALLOC_TRIM_THRESHOLD_=4000000000",
            "GLIBC_TUNABLES=glibc.malloc.hugetlb=1");

    final Arguments arguments;
    final Path folder;
    final Processes processes;
    final PythonPeers python;

    /** Tiny sizes and short times, which check the benchmarks themselves. */
    final boolean quick;

    final List<Result> results = new ArrayList<>();
    final List<String> failures = new ArrayList<>();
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
        processes.endWithin(Duration.ofDays(1));
    }

    /** Makes the suite's end a limit for its processes. It then starts further rounds only in the first half. */
    void enforceEnd() {
        long left = deadline - System.nanoTime();
        processes.endWithin(Duration.ofNanos(left));
        deadline -= left / 2;
    }

    /** Notes that Hotbay has failed in this suite, and returns why. */
    String fail(Exception failure) {
        String why = failure instanceof IOException ? String.valueOf(failure.getMessage()) : suite + ": " + failure;
        failures.add(why);
        progress("failed");
        return why;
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

    long copiedBytes() {
        return quick ? 1 << 20 : 64 << 20;
    }

    String device() {
        return arguments.text("device");
    }

    /** Adds a worker's figures from the run's device. If it fails, its cases say why, and their peers still run. */
    Samples sample(Samples samples, String work, List<String> options, List<String> words) throws InterruptedException {
        return samples.tryRead(() -> {
            try {
                return worker(work, device(), options, words);
            } catch (IOException e) {
                fail(e);
                throw e;
            }
        });
    }

    /** Runs a worker under {@code hotbay run} with these options, and returns its output. */
    String worker(String work, String device, List<String> options, List<String> words)
            throws IOException, InterruptedException {
        return processes.runWorker("The benchmark " + suite, workerCommand(work, device, options, words));
    }

    /**
     * The same for work that a server repeats for days. Its JVM has by then touched its young heap, where a new one would
     * be timed taking page faults. A heap that the user has sized is left alone.
     */
    String steadyWorker(String work, String device, List<String> options, List<String> words)
            throws IOException, InterruptedException {
        List<String> command = workerCommand(work, device, options, words);
        if (!quick && command.stream().noneMatch(word -> word.startsWith("-Xm"))) {
            command.addAll(1, List.of("-Xms384m", "-Xmn256m", "-XX:+AlwaysPreTouch"));
        }
        return processes.runWorker("The benchmark " + suite, command);
    }

    List<String> workerCommand(String work, String device, List<String> options, List<String> words) {
        List<String> command = new ArrayList<>(arguments.all("hotbay"));
        command.add("run");
        command.addAll(arguments.all("option"));
        command.addAll(options);
        command.addAll(List.of(arguments.text("bundle"), "work=" + work, "device=" + device));
        command.addAll(words);
        return command;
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

    /** Adds the words that have a worker start a peer, and take turns with it. */
    static List<String> withPeer(List<String> words, String name, List<String> command) {
        return Stream.concat(
                        with(words, "peer=" + name).stream(),
                        command.stream().map(word -> "command-" + name + "=" + word))
                .toList();
    }

    @Override
    public void close() {
        processes.close();
    }
}
