package dev.hotbay.bench.internal.suites;

import dev.hotbay.bench.internal.report.Result;
import dev.hotbay.bench.internal.report.Side;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A process's first load of a checkpoint, beside the safetensors library and {@code fio}. */
final class LoadSuite {
    private static final int LARGE_ROUNDS = 3;
    private static final int SMALL_ROUNDS = 5;

    /** Where fio's terse output has the rate of reading, in KiB a second. */
    private static final int FIO_RATE = 6;

    private final Run run;

    LoadSuite(Run run) {
        this.run = run;
    }

    void run() throws IOException, InterruptedException {
        try (CheckpointFile file = large(run)) {
            Samples loads = warm("warm", file, LARGE_ROUNDS, 4);
            warmBesideDefaults(file, loads);
            attach(file, loads);
            cold(file);
        }
        try (CheckpointFile file =
                CheckpointFile.write(run.folder.resolve("small.safetensors"), run.quick ? 100 : 10_000, 16 << 10)) {
            warm("small-tensors", file, SMALL_ROUNDS, 1.3);
        }
    }

    static CheckpointFile large(Run run) throws IOException {
        run.progress("writing a checkpoint");
        return CheckpointFile.write(run.folder.resolve("large.safetensors"), 64, run.quick ? 64 << 10 : 16 << 20);
    }

    private Samples warm(String name, CheckpointFile file, int rounds, double target)
            throws IOException, InterruptedException {
        Samples hotbay = new Samples();
        Samples library = new Samples();
        for (int round = 0; run.wantsRound(round, rounds); round++) {
            run.progress(name + ", round " + (round + 1));
            file.warm();
            hotbay.read(hotbay(file));
            library(library, file, true);
        }
        run.report(name, Result.Unit.rate(file.bytes()), hotbay.hotbay("load"), fastest(library), target);
        return hotbay;
    }

    /** One round is enough, as it has no target. */
    private void warmBesideDefaults(CheckpointFile file, Samples loads) throws IOException, InterruptedException {
        run.progress("warm-defaults");
        Samples library = new Samples();
        library(library, file, false);
        run.report("warm-defaults", Result.Unit.rate(file.bytes()), loads.hotbay("load"), fastest(library), null);
    }

    private void library(Samples samples, CheckpointFile file, boolean tuned) throws IOException, InterruptedException {
        file.warm();
        samples.tryRead(() -> run.processes.run(
                "safetensors",
                Run.with(
                        tuned
                                ? run.python.atItsBest("load.py", "numpy", "safetensors")
                                : run.python.command("load.py", "numpy", "safetensors"),
                        file.path().toString(),
                        String.valueOf(file.checksum()))));
    }

    private Side fastest(Samples library) throws InterruptedException {
        List<Side> loaders = new ArrayList<>();
        library.keys().forEach(loader -> loaders.add(library.side(loader, "safetensors, " + loader)));
        loaders.add(loaders.isEmpty() ? library.side("", "safetensors") : Side.absent("", run.python.missing("torch")));
        return Side.fastest(loaders);
    }

    private void attach(CheckpointFile file, Samples loads) throws IOException, InterruptedException {
        List<String> words =
                Run.with(file.words(), "name=bench-" + ProcessHandle.current().pid());
        Samples hotbay = new Samples();
        try (var _ =
                run.processes.start("The sharing process", run.workerCommand("share", Run.HOST, List.of(), words))) {
            for (int round = 0; run.wantsRound(round, LARGE_ROUNDS); round++) {
                run.progress("attach, round " + (round + 1));
                hotbay.read(run.worker("attach", Run.HOST, List.of(), words));
            }
        }
        Side peer = loads.side("load", "Hotbay's warm load");
        run.report("attach", Result.Unit.rate(file.bytes()), hotbay.hotbay("load"), peer, 5.0);
    }

    private void cold(CheckpointFile file) throws IOException, InterruptedException {
        Result.Unit unit = Result.Unit.rate(file.bytes());
        if (!file.evict()) {
            String why = "A file in " + run.folder.getParent() + " cannot be evicted: point TMPDIR at a disk.";
            run.report("cold", unit, Side.absent("Hotbay", why), Side.absent("fio", why), 1.0);
            return;
        }
        Samples hotbay = new Samples();
        Samples fio = new Samples();
        for (int round = 0; run.wantsRound(round, LARGE_ROUNDS); round++) {
            run.progress("cold, round " + (round + 1));
            fio.tryRead(() -> fio(file));
            if (!file.evict()) {
                throw new IOException(file.path() + " could not be evicted again.");
            }
            hotbay.read(hotbay(file));
        }
        run.report("cold", unit, hotbay.hotbay("load"), fio.side("load", "fio, O_DIRECT"), 1.0);
    }

    private String hotbay(CheckpointFile file) throws IOException, InterruptedException {
        return run.worker("load", Run.HOST, List.of(), file.words());
    }

    private String fio(CheckpointFile file) throws IOException, InterruptedException {
        if (Processes.onPath("fio").isEmpty()) {
            throw new IOException("fio was not found: 'apt-get install fio'.");
        }
        String options = "fio --name=cold --readonly --rw=read --direct=1 --ioengine=libaio --bs=4M --iodepth=16"
                + " --output-format=terse --terse-version=3";
        String name = "--filename=" + file.path().toString().replace(":", "\\:");
        String output = run.processes.run("fio", Run.with(List.of(options.split(" ", -1)), name));
        String terse = output.lines()
                .filter(line -> line.startsWith("3;"))
                .findFirst()
                .orElseThrow(() -> new IOException("fio printed no result."));
        double bytesPerSecond = Double.parseDouble(terse.split(";", -1)[FIO_RATE]) * 1024;
        return "sample load " + file.bytes() / bytesPerSecond * 1e6;
    }
}
