package dev.hotbay.bench.internal.suites;

import dev.hotbay.bench.internal.report.Result;
import dev.hotbay.bench.internal.report.Side;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A float32 sum in place, beside Open MPI; and without targets, other peers, more ranks and bfloat16. */
final class AllReduceSuite {
    private static final int ROUNDS = 3;
    private static final long MEASURE_MILLIS = 300;

    /** The JVM's compiler shares the cores with ranks that spin. */
    private static final long JVM_WARM_MILLIS = 400;

    private static final long PEER_WARM_MILLIS = 100;

    private final Run run;
    private final List<Case> plain;
    private final List<Case> shared;

    AllReduceSuite(Run run) {
        this.run = run;
        plain = run.quick
                ? List.of(new Case(8, false, 0), new Case(1 << 16, false, 0))
                : List.of(
                        new Case(8, false, 3),
                        new Case(16 << 10, false, 2.5),
                        new Case(1 << 20, false, 1.1),
                        new Case(64 << 20, false, 1.5));
        shared = run.quick
                ? List.of(new Case(1 << 16, true, 0))
                : List.of(new Case(1 << 20, true, 1.5), new Case(64 << 20, true, 2));
    }

    void run() throws IOException, InterruptedException {
        List<Case> all = Stream.concat(plain.stream(), shared.stream()).toList();
        Samples hotbay = new Samples();
        Samples openMpi = new Samples();
        for (int round = 0; run.wantsRound(round, ROUNDS); round++) {
            run.progress("Hotbay and Open MPI, round " + (round + 1));
            hotbay.read(hotbay(2, all, List.of(), false));
            openMpi.readPeer(() -> Mpi.OPEN_MPI.allReduce(run, 2, peerWords(plain)));
        }
        for (Case each : all) {
            Side peer = openMpi.side(String.valueOf(each.bytes), Mpi.OPEN_MPI.title);
            run.report(each.name(), Result.Unit.MICROS, hotbay.hotbay(each.key()), peer, each.target);
        }
        run.progress("MPICH and Gloo");
        Samples mpich = new Samples().readPeer(() -> Mpi.MPICH.allReduce(run, 2, peerWords(plain)));
        report(plain, "-mpich", hotbay, mpich, Mpi.MPICH.title);
        report(plain, "-gloo", hotbay, new Samples().readPeer(this::gloo), "PyTorch Gloo");
        bfloat16();
        List<Case> some = List.of(plain.getFirst(), shared.getFirst().unshared());
        for (int ranks : run.quick ? List.of(3) : List.of(3, 4)) {
            run.progress(ranks + " ranks");
            Samples ours = new Samples().read(hotbay(ranks, some, List.of(), false));
            Samples theirs = new Samples().readPeer(() -> Mpi.OPEN_MPI.allReduce(run, ranks, peerWords(some)));
            report(some, "-" + ranks + "-ranks", ours, theirs, Mpi.OPEN_MPI.title);
        }
    }

    private void bfloat16() throws IOException, InterruptedException {
        run.progress("bfloat16");
        List<Case> cases = plain.subList(1, Math.min(3, plain.size()));
        Samples vector = new Samples().read(hotbay(2, cases, List.of(), true));
        Samples scalar = new Samples().read(hotbay(2, cases, List.of("--set=collective.shm.vector=false"), true));
        for (Case each : cases) {
            Side ours = vector.note("path", "").equals("vector")
                    ? vector.hotbay(each.key())
                    : Side.absent("Hotbay", "The vector path is off, or this JVM lacks jdk.incubator.vector.");
            Side peer = scalar.side(each.key(), "Hotbay's " + scalar.note("path", "") + " path");
            run.report(each.name() + "-bfloat16", Result.Unit.MICROS, ours, peer, null);
        }
    }

    private void report(List<Case> cases, String suffix, Samples hotbay, Samples peer, String title) {
        for (Case each : cases) {
            run.report(
                    each.name() + suffix,
                    Result.Unit.MICROS,
                    hotbay.hotbay(each.key()),
                    peer.side(each.key(), title),
                    null);
        }
    }

    private String hotbay(int ranks, List<Case> cases, List<String> options, boolean half)
            throws IOException, InterruptedException {
        List<String> words = new ArrayList<>(run.times(JVM_WARM_MILLIS, MEASURE_MILLIS));
        words.add("bfloat16=" + half);
        cases.forEach(each -> words.add("case=" + each.key()));
        return run.worker("allreduce", Run.HOST, Run.with(options, "--ranks=" + ranks), words);
    }

    private String gloo() throws IOException, InterruptedException {
        List<String> script = run.python.command("allreduce.py", "numpy", "torch");
        String store = run.folder.resolve("gloo-store").toString();
        List<List<String>> ranks = Stream.of("0", "1")
                .map(rank -> Stream.concat(Run.with(script, store, rank, "2").stream(), peerWords(plain).stream())
                        .toList())
                .toList();
        return run.processes.runTogether("Gloo", ranks);
    }

    private List<String> peerWords(List<Case> cases) {
        return Stream.concat(
                        Stream.of(run.millis(PEER_WARM_MILLIS), run.millis(MEASURE_MILLIS)),
                        cases.stream().map(Case::bytes))
                .map(String::valueOf)
                .toList();
    }

    private record Case(long bytes, boolean shared, double target) {
        String key() {
            return bytes + (shared ? "-shared" : "");
        }

        String name() {
            return Run.size(bytes) + (shared ? "-shared" : "");
        }

        Case unshared() {
            return new Case(bytes, false, target);
        }
    }
}
