package dev.hotbay.bench.internal.suites;

import dev.hotbay.bench.internal.report.Result;
import dev.hotbay.bench.internal.report.Side;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** A float32 sum in place, beside Open MPI; and without targets, other peers, more ranks and bfloat16. */
final class AllReduceSuite {
    private static final List<Mpi> OPEN_MPI = List.of(Mpi.OPEN_MPI, Mpi.OPEN_MPI_BUFFERED);
    private static final int ROUNDS = 3;
    private static final long MEASURE_MILLIS = 300;

    /** The JVM's compiler shares the cores with ranks that spin. */
    private static final long JVM_WARM_MILLIS = 400;

    private static final long GLOO_WARM_MILLIS = 100;

    private final Map<Mpi, String> absences = new EnumMap<>(Mpi.class);
    private final Run run;
    private final List<Case> plain;
    private final List<Case> shared;

    AllReduceSuite(Run run) {
        this.run = run;
        plain = run.quick
                ? List.of(new Case(8, false, 0), new Case(1 << 16, false, 0))
                : List.of(
                        new Case(8, false, 2),
                        new Case(16 << 10, false, 6),
                        new Case(1 << 20, false, 1.3),
                        new Case(64 << 20, false, 1.7));
        shared = run.quick
                ? List.of(new Case(1 << 16, true, 0))
                : List.of(new Case(1 << 20, true, 2), new Case(64 << 20, true, 2.2));
    }

    void run() throws IOException, InterruptedException {
        List<Case> all = Stream.concat(plain.stream(), shared.stream()).toList();
        run.progress("Hotbay, Open MPI and MPICH in turn");
        String first = beside(List.of(Mpi.values()), 2, all);
        Samples samples = new Samples().read(first);
        for (int round = 1; run.wantsRound(round, ROUNDS); round++) {
            run.progress("Hotbay and Open MPI in turn, round " + (round + 1));
            samples.read(beside(OPEN_MPI, 2, all));
        }
        for (Case each : all) {
            Side peer = fastestOpenMpi(samples, each);
            run.report(each.name(), Result.Unit.MICROS, samples.hotbay(each.key()), peer, each.target);
        }
        report(plain, "-single-copy", samples, each -> side(samples, each, Mpi.OPEN_MPI));
        Samples withMpich = new Samples().read(first);
        report(plain, "-mpich", withMpich, each -> side(withMpich, each, Mpi.MPICH));
        run.progress("Gloo");
        Samples gloo = new Samples().tryRead(this::gloo);
        report(plain, "-gloo", samples, each -> gloo.side(each.key(), "PyTorch Gloo"));
        bfloat16();
        List<Case> some = List.of(plain.getFirst(), shared.getFirst().unshared());
        for (int ranks : run.quick ? List.of(3) : List.of(3, 4)) {
            run.progress(ranks + " ranks");
            Samples more = new Samples().read(beside(OPEN_MPI, ranks, some));
            report(some, "-" + ranks + "-ranks", more, each -> fastestOpenMpi(more, each));
        }
    }

    /** They take turns batch by batch, since a hypervisor may move cores nearer or farther apart at any time. */
    private String beside(List<Mpi> peers, int ranks, List<Case> cases) throws IOException, InterruptedException {
        List<Processes.Child> started = new ArrayList<>();
        List<String> words = new ArrayList<>();
        try {
            for (Mpi peer : peers) {
                try {
                    started.add(peer.start(run, ranks));
                    words.add("peer=" + peer.pipes(run));
                } catch (IOException e) {
                    absences.put(peer, String.valueOf(e.getMessage()));
                }
            }
            String output = hotbay(ranks, cases, List.of(), words);
            for (Processes.Child peer : started) {
                peer.awaitEnd();
            }
            return output;
        } finally {
            started.forEach(Processes.Child::close);
        }
    }

    private Side fastestOpenMpi(Samples samples, Case each) {
        return Side.fastest(
                OPEN_MPI.stream().map(peer -> side(samples, each, peer)).toList());
    }

    private Side side(Samples samples, Case each, Mpi peer) {
        String key = each.key() + "@" + peer.key();
        return samples.keys().contains(key)
                ? samples.side(key, peer.title)
                : Side.absent(peer.title, absences.getOrDefault(peer, ""));
    }

    private void bfloat16() throws IOException, InterruptedException {
        run.progress("bfloat16");
        List<Case> cases = plain.subList(1, Math.min(3, plain.size()));
        List<String> half = List.of("bfloat16=true");
        Samples vector = new Samples().read(hotbay(2, cases, List.of(), half));
        Samples scalar = new Samples().read(hotbay(2, cases, List.of("--set=collective.shm.vector=false"), half));
        for (Case each : cases) {
            Side ours = vector.note("path", "").equals("vector")
                    ? vector.hotbay(each.key())
                    : Side.absent("Hotbay", "The vector path is off, or this JVM lacks jdk.incubator.vector.");
            Side peer = scalar.side(each.key(), "Hotbay's " + scalar.note("path", "") + " path");
            run.report(each.name() + "-bfloat16", Result.Unit.MICROS, ours, peer, null);
        }
    }

    private void report(List<Case> cases, String suffix, Samples hotbay, Function<Case, Side> peer) {
        for (Case each : cases) {
            run.report(each.name() + suffix, Result.Unit.MICROS, hotbay.hotbay(each.key()), peer.apply(each), null);
        }
    }

    private String hotbay(int ranks, List<Case> cases, List<String> options, List<String> more)
            throws IOException, InterruptedException {
        List<String> words = new ArrayList<>(run.times(JVM_WARM_MILLIS, MEASURE_MILLIS));
        words.addAll(more);
        cases.forEach(each -> words.add("case=" + each.key()));
        return run.steadyWorker("allreduce", Run.HOST, Run.with(options, "--ranks=" + ranks), words);
    }

    private String gloo() throws IOException, InterruptedException {
        List<String> script = run.python.atItsBest("allreduce.py", "numpy", "torch");
        String store = run.folder.resolve("gloo-store").toString();
        List<List<String>> ranks = Stream.of("0", "1")
                .map(rank -> Stream.concat(Run.with(script, store, rank, "2").stream(), glooWords().stream())
                        .toList())
                .toList();
        return run.processes.runTogether("Gloo", ranks);
    }

    private List<String> glooWords() {
        return Stream.concat(
                        Stream.of(run.millis(GLOO_WARM_MILLIS), run.millis(MEASURE_MILLIS)),
                        plain.stream().map(Case::bytes))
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
