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
    private static final int FILLS = 64;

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
        long bytes = copiedBytes(run);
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

    static void transfer(Run run) throws IOException, InterruptedException {
        long bytes = copiedBytes(run);
        Samples samples =
                sample(run, "transfer", run.device(), List.of(), Run.with(run.times(100, 300), "bytes=" + bytes));
        for (String way : List.of("up", "down")) {
            run.report(
                    Run.size(bytes) + (way.equals("up") ? "-to-device" : "-from-device"),
                    Result.Unit.rate(bytes),
                    samples.hotbay("pinned-" + way),
                    samples.side("pageable-" + way, "pageable memory"),
                    null);
        }
    }

    static void allocate(Run run) throws IOException, InterruptedException {
        Samples samples = sample(run, "allocate", run.device(), List.of(), run.times(500, 500));
        for (String memory : List.of("device", "pinned")) {
            String function = samples.note("peer-" + memory, "");
            Side peer = function.isEmpty()
                    ? Side.absent("the vendor", "Only the allocators of CUDA, ROCm and Ascend are known.")
                    : samples.side("peer-" + memory, function);
            run.report("1MiB-" + memory, MICROS, samples.hotbay("hotbay-" + memory), peer, null);
        }
    }

    static void replay(Run run) throws IOException, InterruptedException {
        Samples samples =
                sample(run, "replay", run.device(), List.of(), Run.with(run.times(500, 700), "fills=" + FILLS));
        run.report(FILLS + "-fills", MICROS, samples.hotbay("hotbay"), samples.side("peer", "separate calls"), null);
    }

    private static long copiedBytes(Run run) {
        return run.quick ? 1 << 20 : 64 << 20;
    }

    private static Samples sample(Run run, String work, String device, List<String> options, List<String> words)
            throws IOException, InterruptedException {
        run.progress("Hotbay and its peer in turn");
        return new Samples().read(run.worker(work, device, options, words));
    }
}
