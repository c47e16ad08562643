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
        List<Process> processes = new ArrayList<>();
        try {
            for (List<String> command : commands) {
                Process process = new ProcessBuilder(command)
                        .redirectInput(new File("/dev/null"))
                        .redirectOutput(file("out", processes.size()).toFile())
                        .redirectError(file("err", processes.size()).toFile())
                        .start();
                running.add(process);
                processes.add(process);
            }
            for (Process process : processes) {
                if (!process.waitFor(LIMIT)) {
                    throw new IOException(name + " did not end within " + LIMIT.toSeconds() + " s.");
                }
                if (process.exitValue() != 0) {
                    throw new IOException(name + " failed with status " + process.exitValue() + ": "
                            + lastWords(file("err", processes.indexOf(process))));
                }
            }
            return read(file("out", 0));
        } finally {
            processes.forEach(Processes::end);
            processes.forEach(running::remove);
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

    private Path file(String stream, int index) {
        return folder.resolve(stream + index);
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
}
