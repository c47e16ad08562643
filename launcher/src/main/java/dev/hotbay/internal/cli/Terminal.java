package dev.hotbay.internal.cli;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import dev.hotbay.shared.text.Text;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** What the command prints. Names and messages may come from a file, so nothing is printed that a terminal obeys. */
final class Terminal {
    static final int INPUT = 0;
    static final int ERROR = 2;

    private static final int WIDEST_COLUMN = 72;

    private Terminal() {}

    /** Asks about one descriptor, which {@link System#console()} cannot. */
    static boolean isTerminal(int descriptor) {
        try {
            String device = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor))
                    .toString();
            return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty");
        } catch (IOException _) {
            return false;
        }
    }

    static void error(String message) {
        System.err.println("hotbay: " + message.lines().map(Text::printable).collect(Collectors.joining("\n")));
    }

    /** Prints rows in aligned columns. */
    static void table(List<List<String>> rows) throws IOException {
        List<Integer> widths = new ArrayList<>();
        for (List<String> row : rows) {
            for (int column = 0; column < row.size(); column++) {
                if (column == widths.size()) {
                    widths.add(0);
                }
                int width = Math.min(Text.printable(row.get(column)).length(), WIDEST_COLUMN);
                widths.set(column, Math.max(widths.get(column), width));
            }
        }
        PrintStream out = standardOutput();
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < row.size(); column++) {
                String cell = Text.printable(row.get(column));
                line.append(cell).repeat(' ', Math.max(0, widths.get(column) - cell.length()) + 2);
            }
            out.println(line.toString().stripTrailing());
        }
        flush(out);
    }

    static void line(String text) throws IOException {
        table(List.of(List.of(text)));
    }

    /** Prints one JSON object, whose fields the argument writes. */
    static void json(Fields fields) throws IOException {
        JsonFactory factory = JsonFactory.builder()
                .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
                .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
                .build();
        PrintStream out = standardOutput();
        try (JsonGenerator json = factory.createGenerator(out)) {
            json.writeStartObject();
            fields.write(json);
            json.writeEndObject();
        }
        out.println();
        flush(out);
    }

    /** Writes a field that is an array of objects. */
    static <T> void jsonArray(JsonGenerator json, String name, Iterable<T> items, Item<T> item) throws IOException {
        json.writeArrayFieldStart(name);
        for (T each : items) {
            json.writeStartObject();
            item.write(each);
            json.writeEndObject();
        }
        json.writeEndArray();
    }

    /** Sends whatever bundles print to standard error, which leaves standard output to the JSON document. */
    static void reserveOutput() {
        System.setOut(System.err);
    }

    /** Sets the log up before its first use. The user's own system properties win. */
    static void configureLog(boolean verbose, boolean server) {
        logDefault("defaultLogLevel", verbose || server ? "info" : "warn");
        logDefault("log.org.apache.felix", verbose ? "info" : "warn");
        logDefault("log.dev.hotbay", verbose ? "debug" : server ? "info" : "warn");
        logDefault("showThreadName", String.valueOf(verbose));
        logDefault("showShortLogName", "true");
        if (server) {
            // Gogo redirects System.err for each command, and would send the log to whoever typed it.
            logDefault("cacheOutputStream", "true");
            logDefault("showDateTime", "true");
            logDefault("dateTimeFormat", "yyyy-MM-dd HH:mm:ss.SSS");
        }
    }

    static void logDefault(String key, String value) {
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger." + key, value);
    }

    private static PrintStream standardOutput() {
        return new PrintStream(
                new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)), false, StandardCharsets.UTF_8);
    }

    private static void flush(PrintStream out) throws IOException {
        if (out.checkError()) {
            throw new IOException("Cannot write to standard output.");
        }
    }

    interface Fields {
        void write(JsonGenerator json) throws IOException;
    }

    interface Item<T> {
        void write(T item) throws IOException;
    }
}
