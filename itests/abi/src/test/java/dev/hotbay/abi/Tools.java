package dev.hotbay.abi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** What the scripts in {@code cnf/setup} install, and the programs that these tests run. */
public final class Tools {
    static final Path ROOT = Path.of(System.getProperty("hotbay.root"));
    static final Path CACHE = variable("HOTBAY_CACHE")
            .or(() -> variable("XDG_CACHE_HOME").map(cache -> cache.resolve("hotbay")))
            .orElseGet(() -> variable("HOME").orElseThrow().resolve(".cache/hotbay"));

    private Tools() {}

    /** Gives a file of a real vendor library, or skips the test outside a full run. */
    public static Path realLibrary(String file) {
        assumeTrue("1".equals(System.getenv("HOTBAY_TEST_FULL")), "The real libraries need ./hotbay test --full.");
        Path library = CACHE.resolve("vendor-libraries").resolve(file);
        assertThat(library).as("what cnf/setup/vendor-libraries.sh installs").exists();
        return library;
    }

    /** Skips a test of what happens without a GPU, where there is one. */
    public static void assumeNoGpu() {
        assumeTrue(
                Files.notExists(Path.of("/dev/nvidiactl")) && Files.notExists(Path.of("/dev/kfd")), "There is a GPU.");
    }

    /** Skips the test loudly, or in CI fails it. */
    static <T> T missing(String what) {
        assertThat(System.getenv("CI")).as("CI, where %s is missing", what).isNotEqualTo("true");
        System.err.println("SKIPPED, as " + what + " is missing.");
        return abort(what + " is missing.");
    }

    /** Gives the output of a command that must succeed. */
    static String run(List<String> command) throws IOException, InterruptedException {
        Process process;
        try {
            process = new ProcessBuilder(command).redirectErrorStream(true).start();
        } catch (IOException e) {
            return missing(command.getFirst());
        }
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor())
                .as("the status of %s:%n%s", command, output)
                .isZero();
        return output;
    }

    private static Optional<Path> variable(String name) {
        String value = Objects.toString(System.getenv(name), "");
        return value.isEmpty() ? Optional.empty() : Optional.of(Path.of(value));
    }
}
