package dev.hotbay.bench.internal.suites;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs other programs, and sees that none outlives its time or this process. */
final class Processes implements AutoCloseable {
    private static final Duration LIMIT = Duration.ofSeconds(90);
    private static final Duration LOOK = Duration.ofMillis(20);
    private static final Duration TIME_TO_DUMP = Duration.ofSeconds(1);
    private static final int LONGEST_REASON = 300;
    private static final int LONGEST_LOG = 1 << 18;

    /** In the JVM's report of a crash. */
    private static final Pattern CRASH = Pattern.compile("(?s)#\\s+(SIG\\w+).*?# Problematic frame:\\s+# ([^\\n]*)");

    private final Set<Process> running = ConcurrentHashMap.newKeySet();
    private final Thread exitHook = new Thread(() -> running.forEach(Processes::end), "hotbay-end-peers");
    private final StringBuilder failures = new StringBuilder();
    private final Path folder;
    private long deadline = System.nanoTime() + Duration.ofDays(1).toNanos();

    Processes(Path folder) {
        this.folder = folder;
        Runtime.getRuntime().addShutdownHook(exitHook);
    }

    static Optional<Path> onPath(String program) {
        return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder, program))
                .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .findFirst();
    }

    /** Sets the time by which all processes from now on must have ended. Each also has a limit of its own. */
    void endWithin(Duration time) {
        deadline = System.nanoTime() + time.toNanos();
    }

    /** The commands and output of the processes that have failed or hung. */
    String failures() {
        return failures.toString();
    }

    /** Runs a JVM. It gets half of the time that is left, so that its peers still run if it hangs. */
    String runWorker(String name, List<String> command) throws IOException, InterruptedException {
        try (Child child = new Child(name, command, true)) {
            child.awaitEnd();
            return read(child.out);
        }
    }

    /** Returns the command's standard output, or throws if it fails. */
    String run(String name, List<String> command) throws IOException, InterruptedException {
        return runTogether(name, List.of(command));
    }

    /** Runs the commands at the same time, and returns the first one's standard output. */
    String runTogether(String name, List<List<String>> commands) throws IOException, InterruptedException {
        List<Child> children = new ArrayList<>();
        try {
            for (List<String> command : commands) {
                children.add(new Child(name, command, false));
            }
            for (Child child : children) {
                child.awaitEnd();
            }
            return read(children.getFirst().out);
        } finally {
            children.forEach(Child::close);
        }
    }

    /** Starts a command that keeps running, and returns once it has printed "ready". */
    Child start(String name, List<String> command) throws IOException, InterruptedException {
        Child child = new Child(name, command, false);
        try {
            child.awaitReady();
            return child;
        } catch (IOException | InterruptedException e) {
            child.close();
            throw e;
        }
    }

    @Override
    public void close() {
        try {
            Runtime.getRuntime().removeShutdownHook(exitHook);
        } catch (IllegalStateException _) {
            // The JVM is exiting, and the hook is at work.
        }
    }

    private static String lastWords(Path file) throws IOException {
        String all = read(file);
        Matcher crash = CRASH.matcher(all);
        if (crash.find()) {
            return crash.group(1) + " in " + crash.group(2);
        }
        String text = all.replaceAll("(?m)^WARNING: Using incubator.*", "")
                .replaceAll("\n\t.*|-{4,}", "")
                .replaceAll("[\\s\\p{Cntrl}]+", " ")
                .strip();
        return text.substring(Math.max(0, text.length() - LONGEST_REASON));
    }

    private static String read(Path file) throws IOException {
        return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
    }

    private static void end(Process process) {
        if (process.isAlive()) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }

    /** A program that runs until it ends or is closed. */
    final class Child implements AutoCloseable {
        private final Path out = Files.createTempFile(folder, "out", "");
        private final Path err = Files.createTempFile(folder, "err", "");
        private final String name;
        private final List<String> command;
        private final boolean isWorker;
        private final Duration limit;
        private final Process process;

        private Child(String name, List<String> command, boolean isWorker) throws IOException {
            this.name = name;
            this.command = command;
            this.isWorker = isWorker;
            Duration share = Duration.ofNanos(deadline - System.nanoTime()).dividedBy(isWorker ? 2 : 1);
            limit = share.compareTo(LIMIT) < 0 ? share : LIMIT;
            if (!limit.isPositive()) {
                throw new IOException(name + " was not run, as no time was left.");
            }
            process = new ProcessBuilder(command)
                    .redirectInput(new File("/dev/null"))
                    .redirectOutput(out.toFile())
                    .redirectError(err.toFile())
                    .start();
            running.add(process);
        }

        void awaitEnd() throws IOException, InterruptedException {
            if (!process.waitFor(limit)) {
                if (isWorker) {
                    dumpThreads();
                }
                throw logged(name + " did not end within " + limit.toSeconds() + " s.");
            }
            if (process.exitValue() != 0) {
                throw failure();
            }
        }

        private void awaitReady() throws IOException, InterruptedException {
            for (long looks = limit.dividedBy(LOOK); !read(out).contains("ready"); looks--) {
                if (process.waitFor(LOOK)) {
                    throw failure();
                }
                if (looks == 0) {
                    throw logged(name + " did not start within " + limit.toSeconds() + " s.");
                }
            }
        }

        private IOException failure() throws IOException {
            return logged(name + " failed with status " + process.exitValue() + ": " + lastWords(err));
        }

        /** Java itself can send no SIGQUIT, and the shell's kill needs nothing installed. */
        private void dumpThreads() throws IOException, InterruptedException {
            String pids = Stream.concat(Stream.of(process.toHandle()), process.children())
                    .filter(each -> each.info().command().equals(process.info().command()))
                    .map(each -> String.valueOf(each.pid()))
                    .collect(Collectors.joining(" "));
            new ProcessBuilder("/bin/sh", "-c", "kill -QUIT " + pids).start();
            process.waitFor(TIME_TO_DUMP);
        }

        private IOException logged(String message) throws IOException {
            failures.append("== %s\n$ %s\n".formatted(message, String.join(" ", command)));
            for (Path file : List.of(out, err)) {
                String text = read(file);
                failures.append(text, 0, Math.min(text.length(), LONGEST_LOG)).append('\n');
            }
            return new IOException(message);
        }

        @Override
        public void close() {
            end(process);
            running.remove(process);
        }
    }
}
