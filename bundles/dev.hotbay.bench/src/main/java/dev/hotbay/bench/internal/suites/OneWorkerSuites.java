package dev.hotbay.bench.internal.suites;

import dev.hotbay.bench.internal.report.Result;
import dev.hotbay.bench.internal.report.Side;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** The suites in which one worker has Hotbay and its peers take turns. */
final class OneWorkerSuites {
    private static final Result.Unit MICROS = Result.Unit.MICROS;

    private static final int ACTIVATIONS = 16;
    private static final int MOST_TOKENS = 8192;

    private OneWorkerSuites() {}

    static void pool(Run run) throws IOException, InterruptedException {
        Samples samples = sample(run, "pool", Run.HOST, List.of(), run.times(300, 700));
        for (int threads = 1; threads <= 2; threads++) {
            Side netty = Side.fastest(List.of(
                    samples.side("adaptive-" + threads, "Netty adaptive"),
                    samples.side("pooled-" + threads, "Netty pooled")));
            run.report(
                    threads == 1 ? "pinned" : "pinned-2-threads",
                    MICROS,
                    samples.hotbay("hotbay-" + threads),
                    netty,
                    1.0);
        }
        activations(run);
    }

    static void dlpack(Run run) throws IOException, InterruptedException {
        String noNumpy = run.python.missing("numpy");
        String noPeer = run.python.missing("numpy", "torch");
        List<String> options = List.of("--set=python.executable=" + run.python.executable());
        Samples samples =
                noNumpy.isEmpty() ? sample(run, "dlpack", Run.HOST, options, run.times(500, 700)) : new Samples();
        for (String way : List.of("to-numpy", "from-numpy")) {
            run.report(
                    way,
                    MICROS,
                    noNumpy.isEmpty() ? samples.hotbay("hotbay-" + way) : Side.absent("Hotbay", noPeer),
                    noPeer.isEmpty() ? samples.side("torch-" + way, "PyTorch") : Side.absent("PyTorch", noPeer),
                    way.equals("to-numpy") ? 4.5 : 2.2);
        }
    }

    static void copy(Run run) throws IOException, InterruptedException {
        long bytes = run.copiedBytes();
        Samples samples = sample(run, "copy", Run.HOST, List.of(), Run.with(run.times(200, 500), "bytes=" + bytes));
        run.report(
                Run.size(bytes),
                Result.Unit.rate(bytes),
                samples.hotbay("hotbay"),
                samples.side("peer", "memcpy"),
                1.0);
        gather(run);
        convert(run);
    }

    static void call(Run run) throws IOException, InterruptedException {
        String checkout = System.getProperty("hotbay.root");
        if (checkout == null || !Files.exists(Path.of(checkout, "itests/emulators/target/lib/cuda.properties"))) {
            String why = "This needs the CUDA emulator, which a checkout builds with itests/emulators/build.sh.";
            run.report("driver", MICROS, Side.absent("Hotbay", why), Side.absent("bare FFM", why), 0.1);
            return;
        }
        Samples samples = sample(run, "call", "cuda:0", List.of("--emulate=cuda"), run.times(500, 700));
        run.report("driver", MICROS, samples.hotbay("hotbay"), samples.side("peer", "bare FFM"), 0.1);
        Side guarded = samples.side("guarded", "bare FFM, with the context");
        run.report("driver-in-context", MICROS, samples.hotbay("hotbay"), guarded, null);
    }

    private static void activations(Run run) throws IOException, InterruptedException {
        String[] tokens = new SplittableRandom(1)
                .ints(ACTIVATIONS, 1, (run.quick ? 64 : MOST_TOKENS) + 1)
                .mapToObj(String::valueOf)
                .toArray(String[]::new);
        List<String> words = Run.with(
                run.times(300, 1000),
                Stream.of(tokens).map(each -> "tokens=" + each).toArray(String[]::new));
        String noPeer = run.python.missing("torch");
        if (noPeer.isEmpty()) {
            words = Run.withPeer(
                    words, "best", Run.with(Run.with(run.python.atItsBest("host.py"), "activations"), tokens));
            words = Run.withPeer(
                    words, "default", Run.with(Run.with(run.python.command("host.py"), "activations"), tokens));
        }
        Samples samples = sample(run, "activations", Run.HOST, List.of(), words).orAbsent(noPeer);
        Side hotbay = samples.hotbay("hotbay");
        run.report("varied", MICROS, hotbay, samples.side("best", "torch.empty, malloc tuned"), 3.0);
        run.report("varied-defaults", MICROS, hotbay, samples.side("default", "torch.empty"), null);
        run.report("varied-limit", MICROS, hotbay, samples.side("touch", "touching the pages alone"), null);
    }

    private static void gather(Run run) throws IOException, InterruptedException {
        List<String> words = run.times(300, 700);
        String noPeer = Processes.onPath("cc").isPresent() ? "" : "No C compiler was found: 'apt-get install gcc'.";
        if (noPeer.isEmpty()) {
            String library = run.folder.resolve("gather.so").toString();
            String source = run.extract("gather.c").toString();
            run.processes.run(
                    "The C compiler", List.of("cc", "-O3", "-march=native", "-shared", "-fPIC", "-o", library, source));
            words = Run.with(words, "library=" + library);
        }
        Samples samples = sample(run, "gather", Run.HOST, List.of(), words).orAbsent(noPeer);
        run.report("gather", MICROS, samples.hotbay("hotbay"), samples.side("peer", "a C loop of memcpy"), 0.9);
    }

    private static void convert(Run run) throws IOException, InterruptedException {
        String bytes = String.valueOf(run.copiedBytes());
        List<String> words = Run.with(run.times(500, 1000), "bytes=" + bytes);
        String noPeer = run.python.missing("torch");
        if (noPeer.isEmpty()) {
            String threads = String.valueOf(Runtime.getRuntime().availableProcessors());
            words = Run.withPeer(words, "peer", Run.with(run.python.atItsBest("host.py"), "convert", bytes, threads));
        }
        Samples samples = sample(run, "convert", Run.HOST, List.of(), words).orAbsent(noPeer);
        Result.Unit unit = Result.Unit.rate(run.copiedBytes());
        run.report("convert", unit, samples.hotbay("hotbay"), samples.side("peer", "PyTorch"), 1.0);
    }

    private static Samples sample(Run run, String work, String device, List<String> options, List<String> words)
            throws IOException, InterruptedException {
        run.progress("Hotbay and its peer in turn");
        return new Samples().read(run.steadyWorker(work, device, options, words));
    }
}
