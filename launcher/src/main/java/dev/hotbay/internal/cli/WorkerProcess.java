package dev.hotbay.internal.cli;

import dev.hotbay.conformance.Conformance.Outcome;
import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.shared.concurrent.PlatformThreads;
import dev.hotbay.shared.folder.ScratchFolder;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One life of a {@link VerifyWorker}, seen from outside. A crash or a hang is an answer like any other. */
final class WorkerProcess implements AutoCloseable {
    private static final Duration TIME_TO_DUMP = Duration.ofSeconds(3);
    private static final Duration TIME_TO_DIE = Duration.ofSeconds(3);
    /** A longer text keeps its two ends. */
    private static final int LONGEST_TEXT = 64 << 10;

    private static final int SIGNALLED = 128;
    /** Makes the vendors' libraries say why they fail, unless the user has chosen otherwise. */
    private static final Map<String, String> VENDOR_LOGS = Map.of("NCCL_DEBUG", "WARN", "AMD_LOG_LEVEL", "1");

    private final ScratchFolder scratch = new ScratchFolder();
    private final Path answer = scratch.path().resolve(VerifyWorker.ANSWER);
    private final Path crashLog = scratch.path().resolve("hs_err.log");
    private final Thread exitHook = PlatformThreads.factory("hotbay-end-checks").newThread(this::end);
    private final Process process;
    private final InputStream log;

    /** @param arguments this command's own, which the worker repeats */
    WorkerProcess(List<String> arguments) throws IOException {
        Path folder = scratch.path();
        List<String> command = Ranks.ownCommand(List.of(
                // The JVM expands % in this name.
                "-XX:ErrorFile=" + crashLog.toString().replace("%", "%%"),
                "-XX:-CreateCoredumpOnCrash",
                "-Djava.io.tmpdir=" + folder));
        command.addAll(List.of("verify", "--verbose", "--worker", folder.toString()));
        arguments.stream().dropWhile(word -> !word.equals("verify")).skip(1).forEach(command::add);
        Path output = Files.createFile(folder.resolve("log"));
        var builder = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(output.toFile()));
        // The options that these hold are on the command line already.
        builder.environment().keySet().removeAll(Set.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
        VENDOR_LOGS.forEach(builder.environment()::putIfAbsent);
        log = Files.newInputStream(output);
        process = builder.start();
        Runtime.getRuntime().addShutdownHook(exitHook);
    }

    boolean isAlive() {
        return process.isAlive();
    }

    /** Makes a request, and waits as {@link #await} does. */
    Map<String, String> ask(Duration limit, String... words) throws IOException {
        send(String.join("\t", words));
        return await(limit);
    }

    /**
     * Waits for the next answer. If the process dies or the limit passes first, the answer is a failure with all that
     * can be learned of it, and the process is gone.
     *
     * @return the answer's fields, and under {@code log} what the process has printed since the last
     */
    Map<String, String> await(Duration limit) throws IOException {
        boolean inTime = Backoff.SLEEPING.until(() -> Files.exists(answer) || !process.isAlive(), limit);
        return withLog(Files.exists(answer) ? takeAnswer() : inTime ? death() : hang(limit));
    }

    /** Has Hotbay stop in order, which is where a vendor's library is likeliest to hang or crash after all. */
    Map<String, String> exit(Duration limit) throws IOException {
        send(VerifyWorker.EXIT);
        if (!Backoff.SLEEPING.until(() -> !process.isAlive(), limit)) {
            return withLog(hang(limit));
        }
        return withLog(Files.exists(answer) ? takeAnswer() : process.exitValue() == Main.DONE ? Map.of() : death());
    }

    /** The real paths of the shared libraries that it has loaded. Vendors put the version in the file's name. */
    Set<String> libraries() {
        return text(Path.of("/proc/" + process.pid() + "/maps"))
                .lines()
                .filter(line -> line.contains(".so") && line.contains(" /"))
                .map(line -> line.substring(line.indexOf(" /") + 1))
                .collect(Collectors.toSet());
    }

    @Override
    public void close() throws IOException {
        end();
        log.close();
        try {
            Runtime.getRuntime().removeShutdownHook(exitHook);
        } catch (IllegalStateException _) {
            // The JVM is exiting already.
        }
    }

    /** A file's text; empty if it is absent or unreadable, as any of these may be. */
    static String text(Path file) {
        try {
            return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        } catch (IOException _) {
            return "";
        }
    }

    private void send(String request) {
        try {
            process.getOutputStream().write((request + "\n").getBytes(StandardCharsets.UTF_8));
            process.getOutputStream().flush();
        } catch (IOException _) {
            // It has died, which the wait for its answer finds.
        }
    }

    private Map<String, String> takeAnswer() throws IOException {
        var properties = new Properties();
        try (InputStream in = Files.newInputStream(answer)) {
            properties.load(in);
        }
        Files.delete(answer);
        return properties.stringPropertyNames().stream().collect(Collectors.toMap(key -> key, properties::getProperty));
    }

    private Map<String, String> death() {
        int status = process.exitValue();
        String crash = text(crashLog);
        String detail = !crash.isEmpty()
                ? "The JVM crashed: " + headline(crash)
                : status > SIGNALLED
                        ? "The process was ended by signal " + (status - SIGNALLED) + "."
                        : "The process exited with status " + status + ".";
        return Map.of("outcome", Outcome.FAILED.name(), "detail", detail, "crash", summary(crash));
    }

    private Map<String, String> hang(Duration limit) {
        Path dump = scratch.path().resolve(VerifyWorker.THREADS);
        String kernel = kernelStates();
        send(VerifyWorker.THREADS);
        boolean dumped = Backoff.SLEEPING.until(() -> Files.exists(dump), TIME_TO_DUMP);
        kill();
        return Map.of(
                "outcome",
                Outcome.FAILED.name(),
                "detail",
                "No end after " + limit.toSeconds() + " s, so its process was ended.",
                "threads",
                shortened(dumped ? text(dump) : "The JVM gave no thread dump.\n") + "\n" + kernel,
                "crash",
                summary(text(crashLog)));
    }

    /** Where each thread waits in the kernel, which shows a hang inside a device driver, and needs no help of the JVM. */
    private String kernelStates() {
        try (Stream<Path> tasks = Files.list(Path.of("/proc/" + process.pid() + "/task"))) {
            return tasks.map(task -> text(task.resolve("stat")).replaceFirst("(?s)(\\) \\S).*", "$1") + " "
                            + text(task.resolve("wchan")))
                    .collect(Collectors.joining("\n", "Native threads, with their state and kernel function:\n", "\n"));
        } catch (IOException | UncheckedIOException _) {
            return "";
        }
    }

    /** The error and the frame that the header of an hs_err file gives, on one line. */
    private static String headline(String crash) {
        List<String> header = crash.lines()
                .takeWhile(line -> line.startsWith("#"))
                .map(line -> line.substring(1).strip().replaceAll("\\s+", " "))
                .filter(line -> !line.isEmpty())
                .toList();
        int frame = header.indexOf("Problematic frame:") + 1;
        String error = header.stream().skip(1).findFirst().orElse("").replaceFirst(", pid=.*", "");
        return error + (frame > 0 && frame < header.size() ? " in " + header.get(frame) : "") + ".";
    }

    /** The header and the stacks. What follows them has the memory's contents and the whole environment. */
    private static String summary(String crash) {
        return shortened(crash.lines()
                .takeWhile(line -> !line.startsWith("Registers:") && !line.contains("P R O C E S S"))
                .filter(line -> !line.startsWith("Command Line:"))
                .collect(Collectors.joining("\n")));
    }

    private Map<String, String> withLog(Map<String, String> fields) throws IOException {
        Map<String, String> all = new TreeMap<>(fields);
        // No further than it is long now, and never all of it in memory: a check that hangs may print without end.
        long unread = log.available();
        String head = new String(log.readNBytes((int) Math.min(unread, LONGEST_TEXT)), StandardCharsets.UTF_8);
        if (unread > LONGEST_TEXT) {
            long skipped = Math.max(0, unread - 2 * LONGEST_TEXT);
            log.skipNBytes(skipped);
            byte[] tail = log.readNBytes((int) (unread - LONGEST_TEXT - skipped));
            head += (skipped > 0 ? "\n[...]\n" : "") + new String(tail, StandardCharsets.UTF_8);
        }
        all.put("log", head);
        return all;
    }

    private static String shortened(String text) {
        return text.length() <= 2 * LONGEST_TEXT
                ? text
                : text.substring(0, LONGEST_TEXT) + "\n[...]\n" + text.substring(text.length() - LONGEST_TEXT);
    }

    /** A process that is stuck in a device's kernel driver may outlive even this, so the wait has a limit. */
    private void kill() {
        List<ProcessHandle> children = process.descendants().toList();
        process.destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
        var _ = Backoff.SLEEPING.until(() -> !process.isAlive(), TIME_TO_DIE);
    }

    private void end() {
        if (process.isAlive()) {
            kill();
        }
        scratch.close();
    }
}
