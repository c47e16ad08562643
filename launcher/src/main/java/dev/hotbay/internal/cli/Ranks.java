package dev.hotbay.internal.cli;

import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.shared.concurrent.PlatformThreads;
import dev.hotbay.shared.folder.ScratchFolder;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import picocli.CommandLine.Model.CommandSpec;

/** Runs this same command in several processes, and sees that they end together. */
final class Ranks {
    static final int MOST = 256;

    /** Set in a rank, to its launcher's process id. A property, so that the rank's own children do not inherit it. */
    private static final String LAUNCHER = "hotbay.launcher";

    /** The launch script gives it only to the commands that may reduce, as the JVM then prints {@link #NOTICE}. */
    private static final String VECTOR_API = "--add-modules=jdk.incubator.vector";

    private static final String NOTICE = "WARNING: Using incubator modules: jdk.incubator.vector";
    private static final String RANK = "HOTBAY_RANK";
    private static final Duration TIME_TO_FINISH = Duration.ofSeconds(5);
    private static final Duration TIME_TO_STOP = Duration.ofSeconds(2);
    private static final Backoff WATCH = new Backoff(0, 0, TimeUnit.MILLISECONDS.toNanos(250));
    private static final int SIGNALLED = 128;

    private final List<Process> processes = new CopyOnWriteArrayList<>();
    private final ScratchFolder scratch = new ScratchFolder();
    private final List<Thread> relays = new ArrayList<>();
    private final Job job;
    private volatile boolean ending;

    /** What the ranks run. Hotbay's own ranks explain their failures, and leave no file to keep. */
    enum Job {
        /** The user's program, in JVMs exactly like this one. */
        APPLICATION,
        /** Hotbay's own work, whose first rank draws its progress on the terminal. */
        LOAD,
        /** Hotbay's own work, with the Vector API and without the JVM's notice of it. */
        DEMO
    }

    private Ranks(Job job) {
        this.job = job;
    }

    /** Whether this process was started by {@link #launch}. */
    static boolean isRank() {
        return System.getProperty(LAUNCHER) != null;
    }

    /** Whether this process is rank 0, or alone. */
    static boolean isFirst() {
        return !isRank() || "0".equals(System.getenv(RANK));
    }

    static boolean isUnderMpirun() {
        return Stream.of("OMPI_COMM_WORLD_SIZE", "PMI_RANK", "PMIX_RANK").anyMatch(System.getenv()::containsKey);
    }

    /** What a rank puts before its error. */
    static String label() {
        return isRank() ? "rank " + System.getenv(RANK) + ": " : "";
    }

    /** Ends this rank when its launcher is gone, which a launcher killed by SIGKILL cannot do itself. */
    static void dieWithLauncher() {
        Long launcher = Long.getLong(LAUNCHER);
        if (launcher == null) {
            return;
        }
        PlatformThreads.start("hotbay-launcher-watch", () -> {
            for (long start = System.nanoTime(); isChildOf(launcher); ) {
                WATCH.pause(System.nanoTime() - start);
            }
            PlatformThreads.start("hotbay-exit", () -> System.exit(Main.FAILED));
            LockSupport.parkNanos(TIME_TO_STOP.toNanos());
            Runtime.getRuntime().halt(Main.FAILED);
        });
    }

    private static boolean isChildOf(long pid) {
        return ProcessHandle.current().parent().map(ProcessHandle::pid).equals(Optional.of(pid));
    }

    /**
     * Runs the ranks, and returns the status of the first that fails, or 0.
     *
     * @param parsed the command that each rank repeats
     */
    static int launch(int size, CommandSpec parsed, Job job) throws IOException, InterruptedException {
        Ranks ranks = new Ranks(job);
        Runtime.getRuntime().addShutdownHook(new Thread(ranks::end, "hotbay-end-ranks"));
        try {
            BlockingQueue<Process> exited = new LinkedBlockingQueue<>();
            List<String> command =
                    ranks.command(parsed.root().commandLine().getParseResult().originalArgs());
            String id = UUID.randomUUID().toString();
            for (int rank = 0; rank < size; rank++) {
                var _ = ranks.start(command, rank, size, id).onExit().thenAccept(exited::add);
            }
            return ranks.await(exited);
        } finally {
            ranks.end();
        }
    }

    /** What starts the hotbay command in a JVM like this one, with the Vector API and these further options. */
    static List<String> ownCommand(List<String> jvmOptions) {
        return javaCommand(
                Stream.concat(Stream.of(VECTOR_API), jvmOptions.stream()).toList());
    }

    private static List<String> javaCommand(List<String> jvmOptions) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(jvmOptions);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
        return command;
    }

    private List<String> command(List<String> arguments) {
        String launcher = "-D" + LAUNCHER + "=" + ProcessHandle.current().pid();
        String temporary = "-Djava.io.tmpdir=" + scratch.path();
        List<String> command = switch (job) {
            case APPLICATION -> javaCommand(List.of(launcher));
            case LOAD -> javaCommand(List.of(launcher, temporary));
            case DEMO -> ownCommand(List.of(launcher, temporary));
        };
        command.addAll(arguments);
        return command;
    }

    private synchronized Process start(List<String> command, int rank, int size, String id) throws IOException {
        if (ending) {
            throw new IOException("Stopped before rank " + rank + " had started.");
        }
        ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
        if (rank > 0) {
            builder.redirectInput(Redirect.from(new File("/dev/null")));
        }
        builder.environment().putAll(Map.of(RANK, "" + rank, "HOTBAY_WORLD_SIZE", "" + size, "HOTBAY_JOB", id));
        // The options that these hold are on the command line already.
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
        Process process = builder.redirectError(job == Job.DEMO ? Redirect.PIPE : Redirect.INHERIT)
                .start();
        processes.add(process);
        if (job == Job.DEMO) {
            relays.add(PlatformThreads.start("hotbay-rank-errors", () -> relayErrors(process)));
        }
        return process;
    }

    private static void relayErrors(Process rank) {
        rank.errorReader().lines().filter(line -> !line.equals(NOTICE)).forEach(System.err::println);
    }

    private int await(BlockingQueue<Process> exited) throws InterruptedException {
        for (int left = processes.size(); left > 0; left--) {
            Process process = exited.take();
            int status = process.exitValue();
            if (status == Main.DONE) {
                continue;
            }
            String failure = "rank " + processes.indexOf(process)
                    + (status > SIGNALLED
                            ? " was ended by signal " + (status - SIGNALLED)
                            : " exited with status " + status);
            boolean survivorsFinished = awaitAll(TIME_TO_FINISH);
            if (!survivorsFinished && !ending) {
                Terminal.error(failure + ", and the others were ended after " + TIME_TO_FINISH.toSeconds() + " s.");
            } else if (!ending && (job == Job.APPLICATION || status > Main.BAD_INPUT)) {
                Terminal.error(failure + ".");
            }
            return status > SIGNALLED ? Main.FAILED : status;
        }
        return Main.DONE;
    }

    private boolean awaitAll(Duration limit) throws InterruptedException {
        long deadline = System.nanoTime() + limit.toNanos();
        for (Process process : processes) {
            if (!process.waitFor(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                return false;
            }
        }
        return true;
    }

    /** Asks the ranks to stop, and kills those that do not. */
    private synchronized void end() {
        ending = true;
        // Through the handle, as Process.destroy would close a pipe that still holds a rank's last words.
        processes.forEach(process -> process.toHandle().destroy());
        try {
            if (!awaitAll(TIME_TO_STOP)) {
                processes.forEach(Process::destroyForcibly);
                awaitAll(TIME_TO_STOP);
            }
            for (Thread relay : relays) {
                relay.join(TIME_TO_STOP);
            }
        } catch (InterruptedException _) {
            processes.forEach(Process::destroyForcibly);
            Thread.currentThread().interrupt();
        }
        scratch.close();
    }
}
