package dev.hotbay.bench.internal.workers;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

/**
 * A peer that sleeps between its turns. For each line that asks for calls, it answers with their nanoseconds, and
 * perhaps a digest of the result. It ends with its input.
 */
final class PeerProcess implements AutoCloseable {
    final String name;
    private final Writer requests;
    private final BufferedReader answers;
    private final Runnable awaitEnd;
    private double digest = Double.NaN;

    private PeerProcess(String name, Writer requests, BufferedReader answers, Runnable awaitEnd) {
        this.name = name;
        this.requests = requests;
        this.answers = answers;
        this.awaitEnd = awaitEnd;
    }

    /** Starts a child, and talks to it on its standard streams. */
    static PeerProcess start(String name, List<String> command) throws IOException {
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        return new PeerProcess(
                name,
                process.outputWriter(),
                process.inputReader(),
                () -> process.onExit().join());
    }

    /** Opens the pipes of this rank's counterpart in {@code allreduce.c}, which {@code mpirun} has started. */
    static PeerProcess connect(Path prefix, int rank) throws IOException {
        return new PeerProcess(
                prefix.getFileName().toString(),
                Files.newBufferedWriter(Path.of(prefix + "." + rank + ".ask"), StandardOpenOption.WRITE),
                Files.newBufferedReader(Path.of(prefix + "." + rank + ".answer")),
                () -> {});
    }

    /** Sleeps while the peer does what is asked, and returns the nanoseconds that it measured. */
    double time(String request) {
        try {
            requests.write(request + "\n");
            requests.flush();
            String answer = answers.readLine();
            if (answer == null) {
                throw new IOException("it ended in the middle of a batch");
            }
            String[] words = answer.split(" ", 2);
            digest = words.length > 1 ? Double.parseDouble(words[1]) : Double.NaN;
            return Double.parseDouble(words[0]);
        } catch (IOException e) {
            throw new UncheckedIOException("The peer " + name + " failed: " + e.getMessage(), e);
        }
    }

    /** Of its latest turn; NaN if it gave none. */
    double digest() {
        return digest;
    }

    @Override
    public void close() throws IOException {
        try (answers) {
            requests.close();
            awaitEnd.run();
        }
    }
}
