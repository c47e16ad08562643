package dev.hotbay.bench.internal.workers;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** The pipes to this rank's counterpart in {@code allreduce.c}, which ends when they close. */
final class MpiPeer implements AutoCloseable {
    final String name;
    private final Writer requests;
    private final BufferedReader answers;

    MpiPeer(Path prefix, int rank) throws IOException {
        name = prefix.getFileName().toString();
        requests = Files.newBufferedWriter(Path.of(prefix + "." + rank + ".ask"), StandardOpenOption.WRITE);
        answers = Files.newBufferedReader(Path.of(prefix + "." + rank + ".answer"));
    }

    /** Sleeps while the peer makes the calls, and returns the nanoseconds that it measured. */
    double time(long bytes, int calls) {
        try {
            requests.write(bytes + " " + calls + "\n");
            requests.flush();
            String answer = answers.readLine();
            if (answer == null) {
                throw new IOException("it ended in the middle of a batch");
            }
            return Double.parseDouble(answer);
        } catch (IOException e) {
            throw new UncheckedIOException("The peer " + name + " failed: " + e.getMessage(), e);
        }
    }

    @Override
    public void close() throws IOException {
        try (answers) {
            requests.close();
        }
    }
}
