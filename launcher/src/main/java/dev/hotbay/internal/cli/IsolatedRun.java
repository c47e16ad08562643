package dev.hotbay.internal.cli;

import dev.hotbay.conformance.Conformance.Outcome;
import dev.hotbay.conformance.Conformance.Result;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Runs the checks for {@code verify --report} in another process, and starts a new one after each that crashes or hangs.
 * This process loads no vendor's library, so nothing that one does can cost the report.
 */
final class IsolatedRun implements AutoCloseable {
    /** Leaves room within five minutes for a last thread dump, and for the exit. */
    private static final Duration BUDGET = Duration.ofSeconds(270);

    private static final Duration TIME_TO_START = Duration.ofSeconds(60);
    private static final Duration TIME_TO_EXIT = Duration.ofSeconds(15);
    private static final Duration SHORTEST_LIMIT = Duration.ofSeconds(10);
    /** An ordinary failure may have left an error that sticks, so the first few get a new process as well. */
    private static final int FAILURES_WORTH_A_RESTART = 20;
    /** What the report says for the device, when it is the process itself that fails. */
    private static final String ANY_DEVICE = "all";

    private final List<String> arguments;
    private final VerifyReport report;
    private final long start = System.nanoTime();
    private final Set<String> tried = new HashSet<>();
    private final Set<String> untried = new HashSet<>();
    private Duration limit;
    private int failures;
    private @Nullable WorkerProcess worker;
    /** Why no further check can run; empty while they can. */
    private String obstacle = "";

    /** @param limit how long one check may take */
    IsolatedRun(List<String> arguments, Duration limit, VerifyReport report) {
        this.arguments = arguments;
        this.limit = limit;
        this.report = report;
    }

    /** @param choose picks the checks to run from the names of all */
    void run(UnaryOperator<List<String>> choose) throws IOException {
        try (ProgressLine progress = new ProgressLine("Starting")) {
            Map<String, String> work = startWorker();
            report.describe(work);
            List<String> checks = worker == null ? List.of() : choose.apply(lines(work, "checks"));
            askForProviders();
            for (String device : oneOfEachKindFirst(lines(work, "devices"))) {
                for (int done = 0; done < checks.size(); done++) {
                    progress.describe(device + ": " + done + " of " + checks.size() + " checks done");
                    runCheck(device, checks.get(done));
                }
            }
            WorkerProcess last = worker;
            if (last != null) {
                recordIfFailed("process.exits", last.exit(TIME_TO_EXIT));
            }
        }
    }

    /** How many checks could not be run on any device of some kind. */
    int missedChecks() {
        return untried.size();
    }

    @Override
    public void close() throws IOException {
        WorkerProcess old = worker;
        worker = null;
        if (old != null) {
            old.close();
        }
    }

    /** If time runs out, it is then on a machine's seventh GPU, and not before its first NPU or its host. */
    private static List<String> oneOfEachKindFirst(List<String> devices) {
        Set<String> kinds = new HashSet<>();
        List<String> firsts = devices.stream().filter(id -> kinds.add(kind(id))).toList();
        List<String> ordered = new ArrayList<>(devices);
        ordered.sort(Comparator.comparing(id -> !firsts.contains(id)));
        return ordered;
    }

    private static String kind(String device) {
        return device.substring(0, device.lastIndexOf(':'));
    }

    private static List<String> lines(Map<String, String> answer, String field) {
        return answer.getOrDefault(field, "").lines().toList();
    }

    private Map<String, String> startWorker() throws IOException {
        WorkerProcess started = new WorkerProcess(arguments);
        worker = started;
        Map<String, String> answer = started.await(least(TIME_TO_START, timeLeft()));
        if (answer.containsKey("refusal") && tried.isEmpty()) {
            throw new BadInputException(answer.get("refusal"));
        }
        report.addLibraries(started.libraries());
        if (recordIfFailed("process.starts", answer) || answer.containsKey("refusal")) {
            obstacle = "Hotbay did not start again. " + answer.getOrDefault("refusal", "");
            close();
        }
        return answer;
    }

    /** This loads every provider's library, so it can crash or hang like a check. */
    private void askForProviders() throws IOException {
        WorkerProcess current = worker;
        if (current != null) {
            Map<String, String> answer = current.ask(least(TIME_TO_START, timeLeft()), VerifyWorker.PROVIDERS);
            report.describe(answer);
            report.addLibraries(current.libraries());
            recordIfFailed("process.lists-providers", answer);
        }
    }

    private void runCheck(String device, String name) throws IOException {
        if (obstacle.isEmpty() && timeLeft().compareTo(least(limit, SHORTEST_LIMIT)) < 0) {
            obstacle = "The five minutes were over. Choose what is left with --device or --check.";
        }
        if (obstacle.isEmpty() && worker == null) {
            startWorker();
        }
        WorkerProcess current = worker;
        String key = kind(device) + " " + name;
        if (current == null || !obstacle.isEmpty()) {
            if (!tried.contains(key)) {
                untried.add(key);
            }
            var result = new Result(device, name, Outcome.SKIPPED, ("Not run. " + obstacle).strip());
            report.add(new CheckRecord(result, Duration.ZERO, Map.of()));
            return;
        }
        tried.add(key);
        long began = System.nanoTime();
        Map<String, String> answer = current.ask(least(limit, timeLeft()), VerifyWorker.CHECK, device, name);
        CheckRecord check = toRecord(device, name, Duration.ofNanos(System.nanoTime() - began), answer);
        report.addLibraries(current.libraries());
        report.add(check);
        if (answer.containsKey("threads")) {
            // One fault often hangs many checks, which must not use up the time of the others.
            limit = Collections.max(List.of(limit.dividedBy(2), least(limit, SHORTEST_LIMIT)));
        }
        if (check.failed() && (++failures <= FAILURES_WORTH_A_RESTART || !answer.containsKey("route"))) {
            close();
        }
    }

    private boolean recordIfFailed(String name, Map<String, String> answer) throws IOException {
        boolean failed = answer.containsKey("outcome");
        if (failed) {
            report.add(toRecord(ANY_DEVICE, name, Duration.ZERO, answer));
            close();
        }
        return failed;
    }

    private static CheckRecord toRecord(String device, String name, Duration duration, Map<String, String> answer) {
        Outcome outcome = Outcome.valueOf(answer.getOrDefault("outcome", Outcome.FAILED.name()));
        return new CheckRecord(new Result(device, name, outcome, answer.getOrDefault("detail", "")), duration, answer);
    }

    private Duration timeLeft() {
        return BUDGET.minusNanos(System.nanoTime() - start);
    }

    private static Duration least(Duration one, Duration other) {
        return one.compareTo(other) <= 0 ? one : other;
    }
}
