package dev.hotbay.internal.cli;

import dev.hotbay.device.Device;
import dev.hotbay.internal.container.BundleFile;
import dev.hotbay.internal.container.Container;
import dev.hotbay.shared.folder.ScratchFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Tells the benchmark bundle what to measure, and how to start its workers. That bundle does the rest. */
@Command(name = "bench", description = "Times Hotbay beside its peers, in one run.")
final class BenchCommand implements Callable<Integer> {
    @Parameters(
            paramLabel = "SUITE",
            description = {
                "On the host: allreduce, load, pool, dlpack, copy, model, wait, launch, call, start.",
                "On an accelerator: transfer, allocate, replay, launch, checkpoint, direct.",
                "Without any, all that suit the device."
            })
    List<String> suites = new ArrayList<>();

    @Option(names = "--page", paramLabel = "FILE", description = "Where to write the HTML page with the plots.")
    @Nullable
    Path page;

    @Option(names = "--models", paramLabel = "FOLDER", description = "Where the suite 'model' finds its files.")
    @Nullable
    Path models;

    @Option(names = "--quick", description = "Uses tiny sizes, to check the benchmarks rather than to measure.")
    boolean quick;

    // The bundle prints the document itself, so standard output stays as it is.
    @Option(names = "--json", description = "Prints one JSON document on standard output, and nothing else there.")
    boolean json;

    @Mixin
    StartOptions start = new StartOptions();

    @Mixin
    DeviceOption device = new DeviceOption();

    @Override
    public Integer call() throws Exception {
        List<String> words = new ArrayList<>(List.of("page=" + page(), "quick=" + quick, "json=" + json));
        if (models != null) {
            if (!Files.isDirectory(models)) {
                throw new BadInputException(
                        "There is no folder " + models + ". Give --models the one that has the models.");
            }
            words.add("models=" + models.toAbsolutePath());
        }
        suites.forEach(suite -> words.add("suite=" + suite));
        // A worker that crashes leaves its report to the run's log, and no file in the user's folder.
        Ranks.ownCommand(List.of("-XX:+ErrorFileToStderr", "-XX:-CreateCoredumpOnCrash"))
                .forEach(word -> words.add("hotbay=" + word));
        start.settings().forEach((key, value) -> words.add("option=--set=" + key + "=" + value));
        start.bundles.forEach(jar -> words.add("option=--bundle=" + jar));
        words.add("python="
                + start.given.getOrDefault("python.executable", System.getenv().getOrDefault("HOTBAY_PYTHON", "")));
        try (ScratchFolder scratch = new ScratchFolder();
                Container container = start.startUnmonitored()) {
            Runtime.getRuntime().addShutdownHook(new Thread(scratch::close, "hotbay-remove-files"));
            Device chosen = device.choose(container, start);
            BundleFile bundle = container.classPath().bundle("dev.hotbay.bench");
            words.addAll(List.of(
                    "bundle=" + Path.of(bundle.location()),
                    "scratch=" + scratch.path(),
                    "device=" + chosen.id(),
                    "device-name=" + chosen.name(),
                    "chosen=" + (device.id != null || start.emulatedKind().isPresent()),
                    "emulated=" + !start.label(chosen.kind()).isEmpty()));
            return BundleProgram.run(container, bundle, words);
        } catch (IllegalArgumentException e) {
            throw new BadInputException(e);
        }
    }

    /** Checked now, and not after minutes of measuring. */
    private Path page() throws IOException {
        String checkout = System.getProperty("hotbay.root");
        Path folder = checkout == null ? Path.of("") : Files.createDirectories(Path.of(checkout, "target"));
        Path file = Objects.requireNonNullElse(page, folder.resolve("hotbay-bench.html"))
                .toAbsolutePath();
        Path parent = Objects.requireNonNullElse(file.getParent(), file);
        if (Files.isDirectory(file)
                || !Files.isDirectory(parent)
                || !Files.isWritable(Files.exists(file) ? file : parent)) {
            throw new BadInputException("Cannot write the page " + file + ". Name another file with --page.");
        }
        return file;
    }
}
