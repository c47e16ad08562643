package dev.hotbay.bench.internal.suites;

import dev.hotbay.bench.internal.report.Report;
import dev.hotbay.bench.internal.report.Result;
import dev.hotbay.bench.internal.report.Side;
import dev.hotbay.bench.internal.support.Arguments;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The suites there are, and the order in which they run. */
public final class Suites {
    private static final List<Suite> ALL = List.of(
            new Suite("allreduce", Place.HOST, 65, run -> new AllReduceSuite(run).run()),
            new Suite("load", Place.HOST, 215, run -> new LoadSuite(run).run()),
            new Suite("pool", Place.HOST, 35, OneWorkerSuites::pool),
            new Suite("dlpack", Place.HOST, 15, OneWorkerSuites::dlpack),
            new Suite("copy", Place.HOST, 30, OneWorkerSuites::copy),
            new Suite("model", Place.HOST, 60, run -> new ModelSuite(run).run()),
            new Suite("wait", Place.OPENCL, 15, OpenClSuites::waits),
            new Suite("launch", Place.OPENCL, 15, OpenClSuites::launch),
            new Suite("call", Place.EMULATOR, 5, OneWorkerSuites::call),
            new Suite("start", Place.HOST, 15, StartSuite::run),
            // These shares are limits, and leave 15 of five minutes' seconds over. The first also pays for importing
            // PyTorch from a cold disk.
            new Suite("transfer", Place.ACCELERATOR, 65, AcceleratorSuites::transfer),
            new Suite("allocate", Place.ACCELERATOR, 35, AcceleratorSuites::allocate),
            new Suite("replay", Place.ACCELERATOR, 35, AcceleratorSuites::replay),
            new Suite("launch", Place.ACCELERATOR, 35, AcceleratorSuites::launch),
            new Suite("checkpoint", Place.ACCELERATOR, 60, AcceleratorSuites::checkpoint),
            new Suite("direct", Place.ACCELERATOR, 55, AcceleratorSuites::direct));

    private Suites() {}

    /**
     * What a run leaves.
     *
     * @param failures why Hotbay has no figure where it should have one; a peer's failure is only a note in the report
     * @param log the commands and output of all the processes that failed
     */
    public record Outcome(Report report, List<String> failures, String log) {}

    /**
     * Runs the suites that the arguments name. One that fails does not stop the others.
     *
     * @throws IllegalArgumentException if one is unknown, or cannot run on the device
     */
    public static Outcome run(Arguments arguments) throws IOException, InterruptedException {
        List<Suite> suites = choose(arguments);
        try (Run run = new Run(arguments)) {
            Duration end = Duration.ZERO;
            for (Suite suite : suites) {
                end = end.plusSeconds(suite.seconds);
                boolean emulated = suite.place == Place.EMULATOR
                        || (suite.place == Place.ACCELERATOR && arguments.flag("emulated"));
                run.begin(suite.name, "[" + (suites.indexOf(suite) + 1) + "/" + suites.size() + "]", end, emulated);
                if (suite.place == Place.ACCELERATOR) {
                    run.enforceEnd();
                }
                try {
                    suite.body.run(run);
                } catch (IOException | RuntimeException e) {
                    String why = run.fail(e);
                    run.report("failed", Result.Unit.MICROS, Side.absent("Hotbay", why), Side.absent("", why), null);
                }
            }
            return new Outcome(new Report(setting(run), run.results), run.failures, run.processes.failures());
        }
    }

    private static List<Suite> choose(Arguments arguments) {
        String device = arguments.text("device");
        boolean accelerator = !device.equals(Run.HOST);
        boolean host = !accelerator || !arguments.flag("chosen");
        Predicate<Suite> suitsDevice = suite -> switch (suite.place) {
            case HOST, EMULATOR -> host;
            case OPENCL -> host || OpenClSuites.isOpenCl(device);
            case ACCELERATOR -> accelerator;
        };
        if (arguments.all("suite").isEmpty()) {
            return ALL.stream().filter(suitsDevice).toList();
        }
        return arguments.all("suite").stream()
                .flatMap(name -> named(name, suitsDevice).stream())
                .distinct()
                .toList();
    }

    /** A suite may have one part for OpenCL and one for any accelerator. */
    private static List<Suite> named(String name, Predicate<Suite> suitsDevice) {
        List<Suite> parts =
                ALL.stream().filter(suite -> suite.name.equalsIgnoreCase(name)).toList();
        if (parts.isEmpty()) {
            throw new IllegalArgumentException("Unknown suite '" + name + "'. The suites are "
                    + ALL.stream().map(Suite::name).distinct().collect(Collectors.joining(", ")) + ".");
        }
        List<Suite> suited = parts.stream().filter(suitsDevice).toList();
        if (suited.isEmpty() && parts.getFirst().place == Place.ACCELERATOR) {
            throw new IllegalArgumentException(
                    "The suite '" + parts.getFirst().name + "' needs an accelerator. Name one with --device.");
        }
        return suited.isEmpty() ? parts : suited;
    }

    private static Map<String, String> setting(Run run) throws IOException {
        Map<String, String> setting = new LinkedHashMap<>();
        try (Stream<String> lines = Files.lines(Path.of("/proc/cpuinfo"))) {
            String processor = lines.filter(line -> line.startsWith("model name"))
                    .map(line -> line.replaceFirst("[^:]*:\\s*", ""))
                    .findFirst()
                    .orElse(System.getProperty("os.arch"));
            setting.put("processor", processor + ", " + Runtime.getRuntime().availableProcessors() + " cores");
        }
        setting.put("system", "Linux " + System.getProperty("os.version") + ", Java " + Runtime.version());
        String device = run.device() + ", " + run.arguments.text("device-name");
        setting.put(
                "device",
                run.arguments.flag("emulated")
                        ? device + " (emulated: these timings say nothing about hardware)"
                        : device);
        setting.put(
                "run",
                run.elapsed().toSeconds() + " s"
                        + (run.quick ? ", quick: these timings check only the benchmarks" : ""));
        return setting;
    }

    private enum Place {
        HOST,
        EMULATOR,
        OPENCL,
        ACCELERATOR
    }

    private interface Body {
        void run(Run run) throws IOException, InterruptedException;
    }

    /** @param seconds its share of the run, which grows by what the suites before it have left */
    private record Suite(String name, Place place, int seconds, Body body) {}
}
