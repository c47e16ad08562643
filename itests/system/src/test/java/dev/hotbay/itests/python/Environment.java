package dev.hotbay.itests.python;

import static org.assertj.core.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.hotbay.Hotbay;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.itests.Command;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** The Python of {@code cnf/environment.yml}. */
public final class Environment {
    static final Path SOURCES = Command.ROOT.resolve("itests/system/src/test/python");

    private Environment() {}

    public static Path python() {
        return installed("python", "environment.yml").resolve("bin/python");
    }

    /** The folder that a script of {@code cnf/setup} fills. Skips the test if the file is not there; under CI fails it. */
    static Path installed(String tool, String file) {
        Path prefix = Command.CACHE.resolve(tool);
        if (!Files.exists(prefix.resolve(file))) {
            String reason = prefix + " is not set up. Run cnf/setup/" + tool + ".sh.";
            if ("true".equals(System.getenv("CI"))) {
                fail(reason);
            }
            System.err.println("SKIPPED: " + reason);
            abort(reason);
        }
        return prefix;
    }

    static Command hotbay(Object... arguments) {
        return Command.hotbay(arguments).env("HOTBAY_PYTHON", python());
    }

    /** Starts Hotbay with both emulated GPU runtimes. */
    static Hotbay start() {
        Map<String, String> settings = new HashMap<>(Emulator.CUDA.settings());
        settings.putAll(Emulator.ROCM.settings());
        settings.put("python.executable", python().toString());
        return Hotbay.start(settings);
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
