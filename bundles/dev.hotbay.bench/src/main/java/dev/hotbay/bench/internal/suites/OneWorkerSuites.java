package dev.hotbay.bench.internal.suites;

import dev.hotbay.bench.internal.report.Result;
import dev.hotbay.bench.internal.report.Side;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The suites in which Hotbay and its peer take turns within one process. */
final class OneWorkerSuites {
    private static final Result.Unit MICROS = Result.Unit.MICROS;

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
                    way.equals("to-numpy") ? 3 : 1.5);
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
    }

    static void call(Run run) throws IOException, InterruptedException {
        String checkout = System.getProperty("hotbay.root");
        if (checkout == null || !Files.exists(Path.of(checkout, "itests/emulators/target/lib/cuda.properties"))) {
            String why = "This needs the CUDA emulator, which a checkout builds with itests/emulators/build.sh.";
            run.report("driver", MICROS, Side.absent("Hotbay", why), Side.absent("bare FFM", why), 0.2);
            return;
        }
        Samples samples = sample(run, "call", "cuda:0", List.of("--emulate=cuda"), run.times(500, 700));
        Side peer = samples.side("peer", samples.note("calls", "") + " bare FFM calls");
        run.report("driver", MICROS, samples.hotbay("hotbay"), peer, 0.2);
    }

    private static Samples sample(Run run, String work, String device, List<String> options, List<String> words)
            throws IOException, InterruptedException {
        run.progress("Hotbay and its peer in turn");
        return new Samples().read(run.worker(work, device, options, words));
    }
}
