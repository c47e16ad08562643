package dev.hotbay.bench.internal.suites;

import dev.hotbay.bench.internal.report.Result;
import dev.hotbay.bench.internal.report.Side;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The distribution's {@code hotbay devices} beside {@code java -version}, each from its start to its end. */
final class StartSuite {
    private static final int ROUNDS = 9;
    private static final String PEER = "java -version";

    private StartSuite() {}

    static void run(Run run) throws IOException, InterruptedException {
        Optional<Path> command = distribution();
        Samples samples = new Samples();
        // The distribution's runtime has no class archive of its own, which would make it an easy peer.
        List<String> javas = Stream.concat(
                        Stream.of(Path.of(System.getProperty("java.home"), "bin/java")),
                        Processes.onPath("java").stream())
                .map(Path::toString)
                .toList();
        run.progress("hotbay devices");
        for (int round = 0; run.wantsRound(round, ROUNDS); round++) {
            if (command.isPresent()) {
                String output =
                        time(run, samples, "hotbay", List.of(command.get().toString(), "devices"));
                if (!output.contains(Run.HOST)) {
                    throw new IOException("Wrong result: " + command.get() + " did not list " + Run.HOST + ".");
                }
            }
            for (String java : javas) {
                time(run, samples, java, List.of(java, "-version"));
            }
        }
        Side hotbay = command.isPresent()
                ? samples.hotbay("hotbay")
                : Side.absent("Hotbay", "This times the distribution: make one with './hotbay dist'.");
        Side peer = Side.fastest(
                javas.stream().map(java -> samples.side(java, PEER)).toList());
        run.report("devices", Result.Unit.MILLIS, hotbay, peer, null);
    }

    private static String time(Run run, Samples samples, String key, List<String> command)
            throws IOException, InterruptedException {
        long start = System.nanoTime();
        String output = run.processes.run(command.getFirst(), command);
        samples.add(key, (System.nanoTime() - start) / 1e3);
        return output;
    }

    /** The distribution that is running, or else the one that this checkout last made. */
    private static Optional<Path> distribution() throws IOException {
        String checkout = System.getProperty("hotbay.root");
        if (checkout == null) {
            return Optional.of(Path.of(System.getProperty("java.home")).resolveSibling("bin/hotbay"))
                    .filter(Files::isExecutable);
        }
        Path made = Path.of(checkout, "target/dist");
        try (Stream<Path> homes = Files.isDirectory(made) ? Files.list(made) : Stream.empty()) {
            return homes.map(home -> home.resolve("bin/hotbay"))
                    .filter(Files::isExecutable)
                    .findFirst();
        }
    }
}
