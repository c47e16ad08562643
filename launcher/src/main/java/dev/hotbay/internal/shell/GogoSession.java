package dev.hotbay.internal.shell;

import dev.hotbay.shared.text.Text;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.framework.ServiceReference;

/** One session of the Gogo shell. It is called by reflection, since Gogo's classes belong to its bundle. */
final class GogoSession implements AutoCloseable {
    private static final String PROCESSOR = "org.apache.felix.service.command.CommandProcessor";
    private static final int INSPECT = 0;
    private static final String LEAVING = "hotbay_leaving";

    /** What Gogo's own terminal sets up, and an {@code exit} that hides its command for {@code System.exit}. */
    private static final String PROFILE = """
            SCOPE = 'gogo:*'
            addcommand context ${.context}
            e = { $exception printStackTrace }
            exit = { %s = true }
            """.formatted(LEAVING);

    private final AtomicBoolean complained = new AtomicBoolean();
    private final PrintStream out;
    private final PrintStream err;
    private final Class<?> type;
    private final Object session;

    GogoSession(BundleContext context, OutputStream out, OutputStream err) throws ReflectiveOperationException {
        this.out = new PrintStream(out, true, StandardCharsets.UTF_8);
        this.err = new PrintStream(err, true, StandardCharsets.UTF_8);
        ServiceReference<?> reference = context.getServiceReference(PROCESSOR);
        if (reference == null) {
            throw new IllegalStateException(
                    "The bundle org.apache.felix.gogo.runtime has stopped. Restart the server.");
        }
        var create = reference
                .getBundle()
                .loadClass(PROCESSOR)
                .getMethod("createSession", InputStream.class, OutputStream.class, OutputStream.class);
        type = create.getReturnType();
        session = create.invoke(context.getService(reference), InputStream.nullInputStream(), out, watched(err));
        execute(PROFILE);
    }

    /** Runs a command, and prints its result or its failure. */
    Outcome run(String command) throws ReflectiveOperationException {
        complained.set(false);
        try {
            Object result = execute(command);
            if (type.getMethod("get", String.class).invoke(session, LEAVING) != null) {
                return Outcome.EXIT;
            }
            if (result != null) {
                out.println(type.getMethod("format", Object.class, int.class).invoke(session, result, INSPECT));
            }
            return complained.get() ? Outcome.FAILED : Outcome.DONE;
        } catch (InvocationTargetException e) {
            return report(e.getTargetException());
        }
    }

    /** Interrupts a command that is running. */
    @Override
    public void close() throws ReflectiveOperationException {
        type.getMethod("close").invoke(session);
    }

    private Outcome report(Throwable failure) throws ReflectiveOperationException {
        Outcome outcome = switch (failure.getClass().getSimpleName()) {
            case "EOFException" -> isFromParser(failure.getCause()) ? Outcome.INCOMPLETE : Outcome.FAILED;
            case "SyntaxError", "CommandNotFoundException" -> Outcome.MALFORMED;
            default -> Outcome.FAILED;
        };
        if (outcome != Outcome.INCOMPLETE) {
            type.getMethod("put", String.class, Object.class).invoke(session, "exception", failure);
            String message = failure.getMessage() == null ? failure.toString() : failure.getMessage();
            err.println("hotbay: " + message.lines().map(Text::printable).collect(Collectors.joining("\n"))
                    + (outcome == Outcome.MALFORMED ? ". The command 'help' lists all commands." : ""));
        }
        return outcome;
    }

    /** A command that has begun may meet the end of a file too, and must not be run again. */
    private static boolean isFromParser(@Nullable Throwable cause) {
        return cause != null
                && Stream.of(cause.getStackTrace())
                        .anyMatch(frame -> frame.getClassName().equals("org.apache.felix.gogo.runtime.Parser"));
    }

    private @Nullable Object execute(String command) throws ReflectiveOperationException {
        return type.getMethod("execute", CharSequence.class).invoke(session, command);
    }

    private OutputStream watched(OutputStream stream) {
        return new FilterOutputStream(stream) {
            @Override
            public void write(int value) throws IOException {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                complained.set(true);
                stream.write(bytes, offset, length);
            }
        };
    }
}
