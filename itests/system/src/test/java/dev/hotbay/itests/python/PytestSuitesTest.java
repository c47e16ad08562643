package dev.hotbay.itests.python;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.Command;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the suites of {@code src/test/python} through {@code hotbay run}. */
class PytestSuitesTest {
    @TempDir
    Path folder;

    @Test
    void numpyPyTorchAndHandWrittenPeersExchangeTensorsWithHotbay() {
        passes(pytest(List.of(), "consumer", "producer", "numpy", "torch", "module", "hardware")
                .env("HOTBAY_JAVA_OPTS", "-Xms128m -Xmx128m -XX:+AlwaysPreTouch"));
    }

    @Test
    void twoRanksRunCollectivesOnPeersTensors() {
        passes(pytest(List.of("--ranks", "2"), "collectives"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"cuda", "rocm"})
    void peersShareEmulatedDeviceMemory(String vendor) {
        passes(pytest(List.of("--ranks", "2", "--emulate", vendor, "--device", vendor + ":0"), "devices"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"cuda", "rocm"})
    void hotbayLivesWithStandInsForGpuPyTorchAndCuPy(String vendor) {
        passes(pytest(List.of("--emulate", vendor, "--device", vendor + ":0"), "libraries"));
    }

    private Command pytest(List<String> options, String... suites) {
        List<Object> line = new ArrayList<>(List.of("run"));
        line.addAll(options);
        line.add(Environment.SOURCES.resolve("run_pytest.py"));
        for (String suite : suites) {
            line.add(Environment.SOURCES.resolve("test_" + suite + ".py"));
        }
        return Environment.hotbay(line.toArray()).in(folder);
    }

    private static void passes(Command pytest) {
        String report = pytest.run().succeeds().out();
        assertThat(report).contains(" passed");
        report.lines()
                .filter(line -> line.contains(" passed") || line.contains("SKIPPED"))
                .forEach(System.out::println);
    }
}
