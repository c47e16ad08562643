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

/** Runs other programs, and sees that none outlives its time or this process. */
final class Processes implements AutoCloseable {
    private static final Duration LIMIT = Duration.ofSeconds(90);
    private static final Duration LOOK = Duration.ofMillis(20);
    private static final int LONGEST_REASON = 300;

    private final Set<Process> running = ConcurrentHashMap.newKeySet();
    private final Thread exitHook = new Thread(() -> running.forEach(Processes::end), "hotbay-end-peers");
    private final Path folder;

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

    /** Returns the command's standard output, or throws if it fails. */
    String run(String name, List<String> command) throws IOException, InterruptedException {
        return runTogether(name, List.of(command));
    }

    /** Runs the commands at the same time, and returns the first one's standard output. */
    String runTogether(String name, List<List<String>> commands) throws IOException, InterruptedException {
        List<Child> children = new ArrayList<>();
        try {
            for (List<String> command : commands) {
                children.add(new Child(name, command));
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
        Child child = new Child(name, command);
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
        String text = read(file)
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
        private final Process process;

        private Child(String name, List<String> command) throws IOException {
            this.name = name;
            process = new ProcessBuilder(command)
                    .redirectInput(new File("/dev/null"))
                    .redirectOutput(out.toFile())
                    .redirectError(err.toFile())
                    .start();
            running.add(process);
        }

        void awaitEnd() throws IOException, InterruptedException {
            if (!process.waitFor(LIMIT)) {
                throw new IOException(name + " did not end within " + LIMIT.toSeconds() + " s.");
            }
            if (process.exitValue() != 0) {
                throw failure();
            }
        }

        private void awaitReady() throws IOException, InterruptedException {
            for (long looks = LIMIT.dividedBy(LOOK); !read(out).contains("ready"); looks--) {
                if (process.waitFor(LOOK)) {
                    throw failure();
                }
                if (looks == 0) {
                    throw new IOException(name + " did not start within " + LIMIT.toSeconds() + " s.");
                }
            }
        }

        private IOException failure() throws IOException {
            return new IOException(name + " failed with status " + process.exitValue() + ": " + lastWords(err));
        }

        @Override
        public void close() {
            end(process);
            running.remove(process);
        }
    }
}
