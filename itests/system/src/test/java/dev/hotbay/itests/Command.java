package dev.hotbay.itests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/**
 * Runs a program as a user would: {@code Command.hotbay("load", file, "--json").run().succeeds().json()}. Arguments
 * of any type are passed as their {@code toString()}.
 */
public final class Command {
    /** The checkout. */
    public static final Path ROOT = Path.of(System.getProperty("hotbay.root"));

    /** Where the scripts of {@code cnf/setup} install their tools. */
    public static final Path CACHE = Path.of(System.getenv()
            .getOrDefault(
                    "HOTBAY_CACHE",
                    System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache")
                            + "/hotbay"));

    /** Whether {@code ./hotbay test --full} is running. */
    public static final boolean FULL = "1".equals(System.getenv("HOTBAY_TEST_FULL"));

    private final ProcessBuilder builder;
    private Duration limit = Duration.ofMinutes(2);

    private Command(List<String> line) {
        builder = new ProcessBuilder(line);
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().put("HOTBAY_NO_BUILD", "1");
        if (!FULL) { // In so short a run the optimising compiler takes half of the processor time, and repays none.
            builder.environment().put("HOTBAY_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
        }
    }

    /** {@code ./hotbay}, on the jars that this build has made. */
    public static Command hotbay(Object... arguments) {
        return of(ROOT.resolve("hotbay"), arguments);
    }

    /** Any other program, such as mpirun with {@code ROOT.resolve("hotbay")} among its arguments. */
    public static Command of(Object program, Object... arguments) {
        List<String> line = new ArrayList<>(List.of(program.toString()));
        Arrays.stream(arguments).map(Object::toString).forEach(line::add);
        return new Command(line);
    }

    /** Sets a variable, or with null removes it. */
    public Command env(String name, Object value) {
        builder.environment().compute(name, (_, _) -> value == null ? null : value.toString());
        return this;
    }

    public Command in(Path folder) {
        builder.directory(folder.toFile());
        return this;
    }

    /** Changes how long the test waits for it before it fails. */
    public Command within(Duration limit) {
        this.limit = limit;
        return this;
    }

    /** Runs it to its end, with no input. */
    public Result run() {
        try (Running running = start()) {
            running.endInput();
            return running.await();
        }
    }

    public Running start() {
        try {
            return new Running();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A program that has started. Closing kills it and its children. */
    public final class Running implements AutoCloseable {
        private final Path out = Files.createTempFile("hotbay-test-", ".out");
        private final Path err = Files.createTempFile("hotbay-test-", ".err");
        private final Process process =
                builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();

        private Running() throws IOException {}

        public Process process() {
            return process;
        }

        /** What it has printed so far on standard output. */
        public String out() {
            return read(out);
        }

        /** Standard error, less the JVM's own notice under the commands that are documented to add the Vector API. */
        public String err() {
            return builder.command().stream().anyMatch(Set.of("run", "serve", "verify")::contains)
                    ? read(err).replace("WARNING: Using incubator modules: jdk.incubator.vector\n", "")
                    : read(err);
        }

        public void type(String line) throws IOException {
            process.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
            process.getOutputStream().flush();
        }

        public void endInput() {
            try {
                process.getOutputStream().close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        /** Waits until it has printed the text on either stream. */
        public void awaitText(String text) {
            await("\"" + text + "\"", () -> {
                boolean alive = process.isAlive();
                boolean printed = out().contains(text) || err().contains(text);
                if (!printed && !alive) {
                    fail(describe("ended without printing \"" + text + "\""));
                }
                return printed;
            });
        }

        public void await(String what, BooleanSupplier condition) {
            long deadline = System.nanoTime() + limit.toNanos();
            while (!condition.getAsBoolean()) {
                if (System.nanoTime() - deadline > 0) {
                    fail(describe("kept the test waiting for " + what));
                }
                try {
                    TimeUnit.MILLISECONDS.sleep(20);
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            }
        }

        public Result await() {
            await("its end", () -> !process.isAlive());
            return new Result(process.exitValue(), out(), err());
        }

        @Override
        public void close() {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
            out.toFile().delete();
            err.toFile().delete();
        }

        private String describe(String problem) {
            return builder.command() + " " + problem + "\n--- output\n" + out() + "--- errors\n" + err();
        }

        private static String read(Path file) {
            try {
                return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** How a program ended. */
    public record Result(int status, String out, String err) {
        public Result succeeds() {
            return exitsWith(0);
        }

        public Result exitsWith(int expected) {
            assertThat(status).as("the status of %s", this).isEqualTo(expected);
            return this;
        }

        /** Asserts status 2 and a single line on standard error, which it returns. */
        public String refusal() {
            assertThat(exitsWith(2).err.lines()).singleElement().asString().startsWith("hotbay: ");
            return err;
        }

        /** Standard output, which must be one JSON object, as maps, lists, strings, longs and doubles. */
        @SuppressWarnings("unchecked")
        public Map<String, Object> json() {
            try (JsonParser parser = new JsonFactory().createParser(out)) {
                assertThat(parser.nextToken()).as("%s", this).isEqualTo(JsonToken.START_OBJECT);
                Object document = value(parser);
                assertThat(parser.nextToken()).as("what follows the document").isNull();
                return (Map<String, Object>) document;
            } catch (IOException e) {
                throw new AssertionError("Not JSON: " + this, e);
            }
        }

        /** A field of {@link #json()} that is an array of objects. */
        @SuppressWarnings("unchecked")
        public List<Map<String, Object>> json(String field) {
            return (List<Map<String, Object>>) json().get(field);
        }

        private static Object value(JsonParser parser) throws IOException {
            return switch (parser.currentToken()) {
                case START_OBJECT -> {
                    Map<String, Object> fields = new LinkedHashMap<>();
                    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
                        parser.nextToken();
                        fields.put(name, value(parser));
                    }
                    yield fields;
                }
                case START_ARRAY -> {
                    List<Object> items = new ArrayList<>();
                    while (parser.nextToken() != JsonToken.END_ARRAY) {
                        items.add(value(parser));
                    }
                    yield items;
                }
                case VALUE_NUMBER_INT -> parser.getLongValue();
                case VALUE_NUMBER_FLOAT -> parser.getDoubleValue();
                case VALUE_TRUE, VALUE_FALSE -> parser.getBooleanValue();
                case VALUE_NULL -> null;
                default -> parser.getText();
            };
        }
    }
}
