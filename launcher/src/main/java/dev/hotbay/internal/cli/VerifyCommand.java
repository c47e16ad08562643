package dev.hotbay.internal.cli;

import dev.hotbay.conformance.Conformance;
import dev.hotbay.conformance.Conformance.Outcome;
import dev.hotbay.conformance.Conformance.Result;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.internal.container.Container;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(name = "verify", description = "Runs the conformance checks on every device present.")
final class VerifyCommand implements Callable<Integer> {
    private static final String NO_DEVICE = "There is no device to verify. 'hotbay devices' says why.";
    /** The kit itself gives a check up after a minute, and then there would be no thread dump. */
    private static final int LONGEST_TIMEOUT = 55;

    @Mixin
    StartOptions start = new StartOptions();

    @Mixin
    DeviceOption only = new DeviceOption();

    @Mixin
    JsonOption json = new JsonOption();

    @Option(
            names = "--check",
            paramLabel = "PREFIX",
            description = "Runs only the checks whose names start so, such as driver. May be repeated.")
    List<String> prefixes = new ArrayList<>();

    @Option(
            names = "--report",
            paramLabel = "FILE",
            description = "Also writes the whole evidence of the run, and survives checks that crash or hang.")
    @Nullable
    Path reportFile;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            description = "With --report: when a check counts as hung. At most, and by default, 55.")
    @Nullable
    Integer timeout;

    @Option(names = "--worker", hidden = true)
    @Nullable
    Path workerFolder;

    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it
    CommandSpec spec;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (workerFolder != null) {
            return new VerifyWorker(workerFolder).serve(start::startUnmonitored, this::devices);
        }
        if (reportFile != null) {
            verifyWithReport(reportFile);
        } else if (timeout != null) {
            throw new BadInputException("--timeout needs --report, as only then can a check be ended.");
        } else {
            conclude(verifyHere(), "");
        }
        return Main.DONE;
    }

    private List<Result> verifyHere() throws IOException {
        List<Result> all = new ArrayList<>();
        try (Container container = start.startUnmonitored()) {
            Conformance kit = container.service(Conformance.class);
            List<String> checks = chosen(kit.checkNames());
            for (Device device : devices(container)) {
                List<Result> results = new ArrayList<>();
                try (ProgressLine progress = new ProgressLine("Verifying " + device.id())) {
                    for (String check : checks) {
                        results.add(kit.runCheck(device.id(), check).result());
                        progress.describe(
                                device.id() + ": " + results.size() + " of " + checks.size() + " checks done");
                    }
                }
                print(device.id(), results);
                all.addAll(results);
            }
        }
        return all;
    }

    private void verifyWithReport(Path file) throws IOException {
        int seconds = timeout == null ? LONGEST_TIMEOUT : timeout;
        if (seconds < 1 || seconds > LONGEST_TIMEOUT) {
            throw new BadInputException(
                    "--timeout must be from 1 to " + LONGEST_TIMEOUT + " seconds, not " + seconds + ".");
        }
        if (Ranks.isUnderMpirun()) {
            throw new BadInputException("--report starts processes of its own, which cannot be ranks. "
                    + "Run it without mpirun, or leave --report out.");
        }
        List<String> arguments = spec.root().commandLine().getParseResult().originalArgs();
        var report = new VerifyReport(file, arguments, settings());
        int missed;
        try (var run = new IsolatedRun(arguments, Duration.ofSeconds(seconds), report)) {
            run.run(this::chosen);
            missed = run.missedChecks();
        }
        report.save(true);
        List<Result> all = report.results();
        var byDevice =
                all.stream().collect(Collectors.groupingBy(Result::device, LinkedHashMap::new, Collectors.toList()));
        for (var device : byDevice.entrySet()) {
            print(device.getKey(), device.getValue());
        }
        conclude(all, " The evidence is in " + file + ".");
        if (missed > 0) {
            throw new IllegalStateException(missed + " checks were not run. " + file + " says which, and why.");
        }
    }

    /** Those that differ from the defaults, which the version tells. */
    private Map<String, String> settings() {
        Map<String, String> settings = new TreeMap<>();
        for (String name : System.getProperties().stringPropertyNames()) {
            if (name.startsWith(Container.SETTING_PROPERTY)) {
                settings.put(name.substring(Container.SETTING_PROPERTY.length()), System.getProperty(name, ""));
            }
        }
        settings.putAll(start.settings());
        return settings;
    }

    private List<Device> devices(Container container) {
        List<Device> devices =
                only.id == null ? container.service(Devices.class).list() : List.of(only.choose(container, start));
        // A worker goes on, since the providers' reasons are what its report is for.
        if (devices.isEmpty() && workerFolder == null) {
            throw new IllegalStateException(NO_DEVICE);
        }
        return devices;
    }

    private List<String> chosen(List<String> checks) {
        for (String prefix : prefixes) {
            if (checks.stream().noneMatch(name -> name.startsWith(prefix))) {
                throw new BadInputException("--check: no check's name starts with '" + prefix + "'. The topics are "
                        + checks.stream()
                                .map(name -> name.substring(0, name.indexOf('.')))
                                .distinct()
                                .collect(Collectors.joining(", "))
                        + ".");
            }
        }
        return checks.stream()
                .filter(name -> prefixes.isEmpty() || prefixes.stream().anyMatch(name::startsWith))
                .toList();
    }

    private void print(String device, List<Result> results) throws IOException {
        if (json.wanted()) {
            return;
        }
        Terminal.table(results.stream()
                .map(result -> List.of(result.device(), CheckRecord.status(result), result.name(), result.detail()))
                .toList());
        Terminal.line("%s%s: %d passed, %d failed, %d skipped"
                .formatted(
                        device,
                        start.label(device.replaceFirst(":\\d+$", "")),
                        count(results, Outcome.PASSED),
                        count(results, Outcome.FAILED),
                        count(results, Outcome.SKIPPED)));
    }

    private void conclude(List<Result> all, String whereToLook) throws IOException {
        if (all.isEmpty()) {
            throw new IllegalStateException(NO_DEVICE);
        }
        if (json.wanted()) {
            Terminal.json(
                    out -> Terminal.jsonArray(out, "checks", all, result -> VerifyReport.writeResult(out, result)));
        }
        long failed = count(all, Outcome.FAILED);
        if (failed > 0) {
            throw new IllegalStateException(failed + " of " + all.size() + " checks failed." + whereToLook);
        }
    }

    private static long count(List<Result> results, Outcome outcome) {
        return results.stream().filter(result -> result.outcome() == outcome).count();
    }
}
