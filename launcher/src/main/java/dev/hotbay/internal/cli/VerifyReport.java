package dev.hotbay.internal.cli;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import dev.hotbay.conformance.Conformance.Result;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** The file of {@code verify --report}. It is saved as it grows, so that a run that is cut short leaves one too. */
final class VerifyReport {
    private static final Duration SAVE_INTERVAL = Duration.ofSeconds(2);
    private static final List<String> TEXTS = List.of("stack", "crash", "threads", "log");

    private final Path file;
    private final List<String> arguments;
    private final Map<String, String> settings;
    private final Instant started = Instant.now();
    private final Map<String, String> machine = MachineFacts.machine();
    private final Map<String, String> described = new TreeMap<>();
    private final Set<String> libraries = new TreeSet<>();
    private final List<CheckRecord> checks = new ArrayList<>();
    private long lastSaved = System.nanoTime();

    /** Refuses a file that cannot be written now, and not after five minutes. What it holds stays for the moment. */
    VerifyReport(Path file, List<String> arguments, Map<String, String> settings) {
        Path folder = file.toAbsolutePath().resolveSibling(".");
        String obstacle = Files.isDirectory(file)
                ? "it is a folder"
                : !Files.isDirectory(folder)
                        ? "its folder does not exist"
                        : !Files.isWritable(Files.exists(file) ? file : folder) ? "permission denied" : "";
        if (!obstacle.isEmpty()) {
            throw new BadInputException(
                    "Cannot write the report to " + file + ": " + obstacle + ". Give --report another file.");
        }
        this.file = file;
        this.arguments = arguments;
        this.settings = settings;
    }

    /** Takes what a {@link VerifyWorker} says of its devices, providers and bundles. */
    void describe(Map<String, String> answer) {
        answer.forEach((key, value) -> described.merge(key, value, String::concat));
    }

    void addLibraries(Set<String> paths) {
        libraries.addAll(paths);
    }

    void add(CheckRecord check) throws IOException {
        checks.add(check);
        boolean due = check.failed() || System.nanoTime() - lastSaved > SAVE_INTERVAL.toNanos();
        // A pipe would get every version.
        if (due && (Files.isRegularFile(file) || !Files.exists(file))) {
            save(false);
        }
    }

    List<Result> results() {
        return checks.stream().map(CheckRecord::result).toList();
    }

    void save(boolean finished) throws IOException {
        var bytes = new ByteArrayOutputStream();
        JsonFactory factory =
                JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
        try (JsonGenerator json = factory.createGenerator(bytes)) {
            json.setPrettyPrinter(
                    new DefaultPrettyPrinter().withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE));
            json.writeStartObject();
            write(json, finished);
            json.writeEndObject();
        }
        bytes.write('\n');
        try {
            Files.write(file, bytes.toByteArray());
        } catch (IOException e) {
            throw new IOException("Cannot write the report to " + file + ": " + e + ". Give --report another file.", e);
        }
        lastSaved = System.nanoTime();
    }

    /** The fields that {@code verify --json} has for a check too. */
    static void writeResult(JsonGenerator json, Result result) throws IOException {
        json.writeStringField("device", result.device());
        json.writeStringField("name", result.name());
        json.writeStringField("status", CheckRecord.status(result));
        if (!result.detail().isEmpty()) {
            json.writeStringField("detail", result.detail());
        }
    }

    private void write(JsonGenerator json, boolean finished) throws IOException {
        json.writeStringField("hotbay", Main.class.getPackage().getImplementationVersion());
        writeList(json, "arguments", arguments);
        json.writeStringField("started", started.toString());
        json.writeNumberField("seconds", seconds(Duration.between(started, Instant.now())));
        json.writeBooleanField("finished", finished);
        writeMap(json, "machine", machine);
        writeMap(json, "java", MachineFacts.java());
        writeMap(json, "environment", MachineFacts.environment());
        writeMap(json, "settings", settings);
        writeMap(json, "devices", describedUnder("device."));
        writeMap(json, "providers", describedUnder("provider."));
        writeList(json, "libraries", libraries);
        writeText(json, "bundles", described);
        writeText(json, "log", described);
        Terminal.jsonArray(json, "checks", checks, check -> {
            writeResult(json, check.result());
            json.writeStringField("route", check.evidence().getOrDefault("route", ""));
            json.writeNumberField("seconds", seconds(check.duration()));
            for (String name : TEXTS) {
                writeText(json, name, check.evidence());
            }
        });
    }

    private Map<String, String> describedUnder(String prefix) {
        Map<String, String> found = new TreeMap<>();
        described.forEach((key, value) -> {
            if (key.startsWith(prefix)) {
                found.put(key.substring(prefix.length()), value);
            }
        });
        return found;
    }

    private static double seconds(Duration duration) {
        return duration.toMillis() / 1000.0;
    }

    /** As a list of lines, which reads well in an editor. */
    private static void writeText(JsonGenerator json, String name, Map<String, String> texts) throws IOException {
        String text = texts.getOrDefault(name, "");
        if (!text.isBlank()) {
            writeList(json, name, text.replace("\t", "    ").lines().toList());
        }
    }

    private static void writeList(JsonGenerator json, String name, Collection<String> values) throws IOException {
        json.writeFieldName(name);
        json.writeArray(values.toArray(String[]::new), 0, values.size());
    }

    private static void writeMap(JsonGenerator json, String name, Map<String, String> values) throws IOException {
        json.writeObjectFieldStart(name);
        for (var entry : values.entrySet()) {
            json.writeStringField(entry.getKey(), entry.getValue());
        }
        json.writeEndObject();
    }
}
