package dev.hotbay.internal.cli;

import dev.hotbay.internal.source.MainMethod;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Runs a .java file as {@code java App.java} would. It runs in this JVM, because a child process would not inherit the
 * descriptor by which MPICH's launcher talks to a rank.
 */
final class SourceProgram {
    private SourceProgram() {}

    static int run(Path source, List<String> arguments)
            throws IOException, ClassNotFoundException, InterruptedException {
        // Every rank would print the same diagnostics.
        Writer diagnostics =
                Ranks.isFirst() ? new PrintWriter(System.err, true, System.err.charset()) : Writer.nullWriter();
        System.setProperty("jdk.launcher.sourcefile", source.toAbsolutePath().toString());
        try {
            MainMethod.compile(source, diagnostics).invoke(arguments);
        } catch (IllegalArgumentException e) {
            throw new BadInputException(e);
        } catch (InvocationTargetException e) {
            report(Objects.requireNonNull(e.getCause()));
            return Main.FAILED;
        }
        awaitOtherThreads();
        return Main.DONE;
    }

    /** Prints the program's own exception as {@code java} would, without the launcher's frames. */
    private static void report(Throwable thrown) {
        List<StackTraceElement> frames = new ArrayList<>(Arrays.stream(thrown.getStackTrace())
                .takeWhile(frame -> !frame.getClassName().equals(MainMethod.class.getName()))
                .toList());
        while (!frames.isEmpty()
                && frames.getLast().getClassName().matches("(java\\.lang|jdk\\.internal)\\.reflect\\..*")) {
            frames.removeLast();
        }
        thrown.setStackTrace(frames.toArray(StackTraceElement[]::new));
        Thread thread = Thread.currentThread();
        thread.getUncaughtExceptionHandler().uncaughtException(thread, thrown);
    }

    private static void awaitOtherThreads() throws InterruptedException {
        for (Optional<Thread> other = otherThread(); other.isPresent(); other = otherThread()) {
            other.get().join();
        }
    }

    private static Optional<Thread> otherThread() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !thread.isDaemon() && !thread.equals(Thread.currentThread()))
                .findAny();
    }
}
