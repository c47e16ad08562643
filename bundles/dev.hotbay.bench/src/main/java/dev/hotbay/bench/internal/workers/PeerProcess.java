package dev.hotbay.bench.internal.workers;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.List;

/**
 * A peer that sleeps between its turns. For each line with a number of calls, it answers with their nanoseconds and a
 * digest of the result. It ends with its input.
 */
final class PeerProcess implements AutoCloseable {
    private final Process process;
    private final Writer requests;
    private final BufferedReader answers;
    private double digest = Double.NaN;

    PeerProcess(List<String> command) throws IOException {
        process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        requests = process.outputWriter();
        answers = process.inputReader();
    }

    double time(int calls) {
        try {
            requests.write(calls + "\n");
            requests.flush();
            String answer = answers.readLine();
            if (answer == null) {
                throw new IOException("it has ended");
            }
            String[] words = answer.split(" ", 2);
            digest = Double.parseDouble(words[1]);
            return Double.parseDouble(words[0]);
        } catch (IOException e) {
            throw new UncheckedIOException("The peer failed: " + e.getMessage(), e);
        }
    }

    /** Of its latest turn. */
    double digest() {
        return digest;
    }

    @Override
    public void close() throws IOException {
        try (answers) {
            requests.close();
            process.onExit().join();
        }
    }
}
