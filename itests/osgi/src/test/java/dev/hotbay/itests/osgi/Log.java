package dev.hotbay.itests.osgi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.stream.Stream;

/** Takes in what the bundles log, which the tests' SLF4J back end writes to standard error. */
final class Log implements AutoCloseable {
    private final PrintStream original = System.err;
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    Log() {
        System.setErr(new PrintStream(bytes, true, UTF_8));
    }

    /** Waits for one line that has all these words. */
    void awaitLine(String... words) throws Exception {
        Await.until("the log says " + List.of(words), () -> hasLine(words));
    }

    boolean hasLine(String... words) {
        return bytes.toString(UTF_8).lines().anyMatch(line -> Stream.of(words).allMatch(line::contains));
    }

    @Override
    public void close() {
        System.setErr(original);
        original.print(bytes.toString(UTF_8));
    }
}
