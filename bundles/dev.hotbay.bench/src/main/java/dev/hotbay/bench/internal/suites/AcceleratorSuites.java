package dev.hotbay.bench.internal.suites;

import dev.hotbay.bench.internal.report.Result;
import dev.hotbay.bench.internal.report.Side;
import dev.hotbay.storage.Route;
import java.io.IOException;
import java.util.List;

/** The suites for an accelerator. Hotbay and PyTorch each get a process, so that either can fail alone. */
final class AcceleratorSuites {
    private static final Result.Unit MICROS = Result.Unit.MICROS;
    private static final long ALLOCATED_BYTES = 1 << 20;
    private static final int CALLS = 64;
    private static final int LOAD_ROUNDS = 3;

    private AcceleratorSuites() {}

    static void transfer(Run run) throws InterruptedException {
        long bytes = run.copiedBytes();
        Samples samples = hotbay(run, "transfer", Run.with(run.times(100, 300), "bytes=" + bytes));
        Samples torch = pytorch(run, "transfer", bytes);
        Result.Unit unit = Result.Unit.rate(bytes);
        for (String way : List.of("up", "down")) {
            String name = Run.size(bytes) + (way.equals("up") ? "-to-device" : "-from-device");
            Side pinned = samples.hotbay("pinned-" + way);
            run.report(name, unit, pinned, samples.side("pageable-" + way, "pageable memory"), null);
            run.report(name + "-pytorch", unit, pinned, side(torch, way), null);
        }
        run.report(Run.size(bytes) + "-on-device-pytorch", unit, samples.hotbay("within"), side(torch, "within"), null);
    }

    static void allocate(Run run) throws InterruptedException {
        Samples samples = hotbay(run, "allocate", Run.with(run.times(500, 500), "bytes=" + ALLOCATED_BYTES));
        Samples torch = pytorch(run, "allocate", ALLOCATED_BYTES);
        for (String memory : List.of("device", "pinned")) {
            String name = Run.size(ALLOCATED_BYTES) + "-" + memory;
            Side ours = samples.hotbay("hotbay-" + memory);
            Side vendor = samples.side("peer-" + memory, samples.note("peer-" + memory, "the vendor"));
            run.report(name, MICROS, ours, vendor, null);
            run.report(name + "-pytorch", MICROS, ours, side(torch, memory), null);
        }
    }

    static void replay(Run run) throws InterruptedException {
        Samples samples = hotbay(run, "replay", Run.with(run.times(500, 700), "fills=" + CALLS));
        Samples torch = pytorch(run, "replay", CALLS);
        run.report(CALLS + "-fills", MICROS, samples.hotbay("hotbay"), samples.side("peer", "separate calls"), null);
        run.report(CALLS + "-fills-pytorch", MICROS, samples.hotbay("hotbay"), side(torch, "replay"), null);
    }

    static void launch(Run run) throws InterruptedException {
        Samples samples = hotbay(run, "launch", Run.with(run.times(500, 700), "launches=" + CALLS));
        Samples torch = pytorch(run, "launch", CALLS);
        run.report(CALLS + "-kernels-pytorch", MICROS, samples.hotbay("hotbay"), side(torch, "launch"), null);
    }

    /** A process's first load onto the device, from the page cache. */
    static void checkpoint(Run run) throws IOException, InterruptedException {
        try (CheckpointFile file = LoadSuite.large(run)) {
            Samples hotbay = new Samples();
            Samples library = new Samples();
            for (int round = 0; run.wantsRound(round, LOAD_ROUNDS); round++) {
                run.progress("Hotbay and safetensors, round " + (round + 1));
                file.warm();
                run.sample(hotbay, "load", List.of(), file.words());
                file.warm();
                library.tryRead(() -> script(
                        run,
                        "checkpoint",
                        List.of("numpy", "torch", "safetensors"),
                        file.path().toString(),
                        String.valueOf(file.checksum())));
            }
            Side peer = library.side("load", "safetensors");
            run.report("warm", Result.Unit.rate(file.bytes()), withRoute(hotbay), peer, null);
        }
    }

    /** The vendor's direct path beside Hotbay's staged one, both from the disk. */
    static void direct(Run run) throws IOException, InterruptedException {
        try (CheckpointFile file = LoadSuite.large(run)) {
            Samples direct = new Samples();
            Samples staged = new Samples();
            boolean evicted = true;
            for (int round = 0; run.wantsRound(round, LOAD_ROUNDS); round++) {
                run.progress("direct and staged, round " + (round + 1));
                evicted &= file.evict();
                run.sample(direct, "load", List.of("--set=storage.direct=auto"), file.words());
                evicted &= file.evict();
                run.sample(staged, "load", List.of("--set=storage.direct=off"), file.words());
            }
            String route = direct.note("route", "");
            Side ours = route.startsWith(Route.Kind.STAGED.toString())
                    ? Side.absent("Hotbay", "There is no direct path, so loads are " + route + ".")
                    : withRoute(direct);
            Side peer = staged.side("load", "Hotbay, staged");
            run.report(evicted ? "cold" : "warm", Result.Unit.rate(file.bytes()), ours, peer, null);
        }
    }

    private static Side withRoute(Samples loads) {
        Side side = loads.hotbay("load");
        return side.figure() == null
                ? side
                : new Side(side.name(), side.figure(), "Hotbay's route was " + loads.note("route", "unknown") + ".");
    }

    private static Samples hotbay(Run run, String work, List<String> words) throws InterruptedException {
        run.progress("Hotbay");
        return run.sample(new Samples(), work, List.of(), words);
    }

    private static Samples pytorch(Run run, String work, long size) throws InterruptedException {
        run.progress("PyTorch");
        return new Samples().tryRead(() -> script(run, work, List.of("torch"), String.valueOf(size)));
    }

    private static Side side(Samples torch, String key) {
        return torch.side(key, ("PyTorch " + torch.note("version", "")).strip());
    }

    private static String script(Run run, String work, List<String> modules, String... arguments)
            throws IOException, InterruptedException {
        List<String> command = run.python.command("accelerator.py", modules.toArray(String[]::new));
        if (run.arguments.flag("emulated")) {
            throw new IOException("PyTorch cannot run on an emulator: name a real device with --device.");
        }
        command = Run.with(command, work, run.device(), String.valueOf(run.millis(300)));
        return run.processes.run("PyTorch", Run.with(command, arguments));
    }
}
