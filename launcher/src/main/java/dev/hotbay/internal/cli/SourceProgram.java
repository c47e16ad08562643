package dev.hotbay.internal.cli;

import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Runs a .java file in this JVM through the JDK's own source launcher, so that it behaves as {@code java App.java}. */
final class SourceProgram {
    private static final String LAUNCHER = "com.sun.tools.javac.launcher.";

    private SourceProgram() {}

    static int run(Path source, List<String> arguments) throws ReflectiveOperationException, InterruptedException {
        Class<?> type = Class.forName(LAUNCHER + "SourceLauncher");
        // Every rank would print the same diagnostics.
        PrintStream diagnostics = Ranks.isFirst() ? System.err : new PrintStream(PrintStream.nullOutputStream());
        Object launcher = type.getConstructor(PrintStream.class).newInstance(diagnostics);
        String[] options = {"--class-path", System.getProperty("java.class.path"), "-Xlint:-path"};
        String[] line =
                Stream.concat(Stream.of(source.toString()), arguments.stream()).toArray(String[]::new);
        try {
            type.getMethod("run", String[].class, String[].class).invoke(launcher, options, line);
        } catch (InvocationTargetException e) {
            Throwable cause = Objects.requireNonNull(e.getCause());
            if (cause.getClass().getName().equals(LAUNCHER + "Fault")) {
                throw new BadInputException(
                        source + ": " + String.valueOf(cause.getMessage()).replaceFirst("^error: ", ""));
            }
            report(cause instanceof InvocationTargetException ? Objects.requireNonNull(cause.getCause()) : cause);
            return Main.FAILED;
        }
        awaitOtherThreads();
        return Main.DONE;
    }

    /** Prints the program's own exception as {@code java} would, without the launcher's frames. */
    private static void report(Throwable thrown) {
        List<StackTraceElement> frames = Arrays.asList(thrown.getStackTrace());
        int launcher = (int) frames.stream()
                .takeWhile(frame -> !frame.getClassName().startsWith(LAUNCHER))
                .count();
        thrown.setStackTrace(frames.subList(0, launcher).toArray(StackTraceElement[]::new));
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
