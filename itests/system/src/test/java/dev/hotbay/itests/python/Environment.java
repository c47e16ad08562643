package dev.hotbay.itests.python;

import static org.assertj.core.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.hotbay.Hotbay;
import dev.hotbay.itests.Command;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** The Python of {@code cnf/environment.yml}. */
final class Environment {
    static final Path SOURCES = Command.ROOT.resolve("itests/system/src/test/python");

    private Environment() {}

    /** Skips the test where there is none, or under CI fails it. */
    static Path python() {
        String xdg = System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache");
        Path prefix = Path.of(System.getenv().getOrDefault("HOTBAY_CACHE", xdg + "/hotbay"), "python");
        if (!Files.exists(prefix.resolve("environment.yml"))) {
            String reason = "There is no Python with NumPy and PyTorch in " + prefix + ". Run cnf/setup/python.sh.";
            if ("true".equals(System.getenv("CI"))) {
                fail(reason);
            }
            System.err.println("SKIPPED: " + reason);
            abort(reason);
        }
        return prefix.resolve("bin/python");
    }

    static Command hotbay(Object... arguments) {
        return Command.hotbay(arguments).env("HOTBAY_PYTHON", python());
    }

    /** Starts Hotbay with both emulated GPU runtimes. */
    static Hotbay start() {
        Path emulators = Command.ROOT.resolve("itests/emulators/target/lib");
        return Hotbay.start(Map.of(
                "python.executable", python().toString(),
                "driver.cuda.library", emulators.resolve("libcuda.so.1").toString(),
                "driver.rocm.library", emulators.resolve("libamdhip64.so").toString()));
    }

    static void eventually(String what, BooleanSupplier condition) throws InterruptedException {
        long deadline = System.nanoTime() + Duration.ofSeconds(30).toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                fail("Waited in vain until " + what);
            }
            Thread.sleep(20);
        }
    }
}
