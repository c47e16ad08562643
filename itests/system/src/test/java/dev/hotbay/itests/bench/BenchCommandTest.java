package dev.hotbay.itests.bench;

import static dev.hotbay.itests.Command.hotbay;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.emulators.Emulator;
import dev.hotbay.itests.Command;
import dev.hotbay.itests.launcher.TestBundle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The benchmarks on tiny sizes. Nothing here looks at how long anything took. */
class BenchCommandTest {
    @TempDir
    Path folder;

    @Test
    void eachCaseHasBothMediansAndTheirRatio() throws IOException {
        Emulator.CUDA.settings();

        List<Map<String, Object>> results = bench("--json", "pool", "copy", "wait", "call")
                .env("HOTBAY_PYTHON", "/absent/python")
                .run()
                .succeeds()
                .json("results");

        assertThat(names(results))
                .containsExactly(
                        "pool pinned",
                        "pool pinned-2-threads",
                        "pool varied",
                        "pool varied-defaults",
                        "pool varied-limit",
                        "copy 1MiB",
                        "copy gather",
                        "copy convert",
                        "wait await",
                        "wait stage",
                        "call driver",
                        "call driver-in-context");
        for (Map<String, Object> result : results) {
            assertThat(result).containsEntry("emulated", result.get("suite").equals("call"));
            if (((String) result.get("peer")).toLowerCase(Locale.ROOT).contains("torch")) {
                assertThat(result.get("hotbay")).as("%s", result).isNotNull();
                assertThat((String) result.get("note")).contains("pip install torch");
            } else {
                isCompared(result);
            }
        }
        assertThat(Files.readString(folder.resolve("page.html")))
                .contains("echarts", "pinned-2-threads")
                .doesNotContain("<script src", "<link");
    }

    @Test
    void anEmulatedDeviceGetsItsOwnSuitesAndIsLabelled() {
        Emulator.CUDA.settings();

        Command.Result run = bench("--json", "--emulate", "cuda")
                .env("HOTBAY_PYTHON", "/absent/python")
                .run()
                .succeeds();

        List<Map<String, Object>> results = run.json("results");
        assertThat(names(results))
                .contains("transfer 1MiB-to-device", "transfer 1MiB-from-device", "replay 64-fills")
                .contains("allocate 1MiB-device", "allocate 1MiB-pinned", "allocate 1MiB-pinned-pytorch");
        assertThat(results.stream().map(result -> result.get("suite")).distinct())
                .containsExactly("transfer", "allocate", "replay", "launch", "checkpoint", "direct");
        for (Map<String, Object> result : results) {
            if (List.of("PyTorch", "safetensors").contains(result.get("peer"))) {
                assertThat(result.get("hotbay")).as("%s", result).isNotNull();
                assertThat((String) result.get("note")).containsPattern("pip install .*torch");
            } else {
                isCompared(result);
            }
        }
        assertThat(results).allSatisfy(result -> assertThat(result).containsEntry("emulated", true));
        assertThat(run.out()).contains("say nothing about hardware");
    }

    @Test
    void aWorkerThatCrashesCostsOnlyItsOwnFiguresAndLeavesALog() throws IOException {
        Emulator.CUDA.settings();
        Path crasher = TestBundle.ofComponent(folder.resolve("crasher.jar"), Crasher.class, """
                <reference name="launcher" field="launcher" interface="java.lang.Object" target="(launcher.arguments=*)"/>
                """);

        Command.Result run = bench("--json", "--emulate", "cuda", "--bundle", crasher, "allocate", "replay")
                .in(folder)
                .run()
                .exitsWith(1);

        List<Map<String, Object>> results = run.json("results");
        assertThat(results.getFirst()).containsEntry("case", "1MiB-device").containsEntry("hotbay", null);
        assertThat((String) results.getFirst().get("note")).contains("SIGSEGV in ");
        isCompared(results.get(names(results).indexOf("replay 64-fills")));
        assertThat(run.err()).contains("hotbay: The benchmark allocate failed", "page.log");
        assertThat(folder.resolve("page.log")).content().contains("work=allocate", "Crasher.activate");
        assertThat(folder.toFile().list()).containsOnly("crasher.jar", "page.html", "page.log");
    }

    /** The processor stands in for the accelerator, so pinning and graphs are not reached. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            allocate host:0 0 4096 | sample pinned
            transfer host:0 1 4096 | sample within
            launch host:0 1 8      | sample launch
            replay cuda:99 0 8     | note absent PyTorch .* HOTBAY_PYTHON
            """)
    void pyTorchDoesAnAcceleratorsWorkOrSaysWhyNot(String arguments, String output) {
        assumeTrue(Command.FULL, "Each imports PyTorch.");
        Path script = Command.ROOT.resolve(
                "bundles/dev.hotbay.bench/target/classes/dev/hotbay/bench/internal/suites/accelerator.py");
        Object[] line = Stream.concat(Stream.of(script), Stream.of(arguments.split(" ")))
                .toArray();

        assertThat(Command.of(Command.CACHE.resolve("python/bin/python"), line)
                        .run()
                        .succeeds()
                        .out())
                .containsPattern(output);
    }

    @Test
    void aMissingPeerIsNamedWithItsRemedyAndGetsNoRatio() {
        Command.Result run =
                bench("dlpack").env("HOTBAY_PYTHON", "/absent/python").run().succeeds();

        assertThat(run.out())
                .containsPattern("to-numpy +us +- +- +PyTorch +-\n")
                .contains("pip install numpy torch");
    }

    @Test
    void aWrongResultGivesNoFigure() throws IOException {
        String header = "{\"t\":{\"dtype\":\"U8\",\"shape\":[1],\"data_offsets\":[0,1]}}";
        Path file = Files.writeString(
                folder.resolve("one.safetensors"), (char) header.length() + "\0".repeat(7) + header + "x");
        Path bundle;
        try (Stream<Path> jars = Files.list(Command.ROOT.resolve("launcher/target/lib"))) {
            bundle = jars.filter(jar -> jar.getFileName().toString().startsWith("dev.hotbay.bench"))
                    .findAny()
                    .orElseThrow();
        }

        Command.Result run = hotbay("run", bundle, "work=load", "device=host:0", "file=" + file, "checksum=1")
                .run()
                .exitsWith(1);

        assertThat(run.err()).contains("Wrong result: the loaded bytes");
        assertThat(run.out()).isEmpty();
    }

    @Test
    void badUsageIsRefusedBeforeAnythingIsMeasured() {
        assertThat(bench("copy", "sort").run().refusal()).contains("'sort'", "allreduce");
        assertThat(bench("--device", "host:0", "replay").run().refusal()).contains("needs an accelerator");
        assertThat(bench("--page", folder.resolve("absent/page.html")).run().refusal())
                .contains("Cannot write the page");
    }

    @Test
    void thePeersInCAndPythonDoTheirWork() {
        assumeTrue(Command.FULL, "It starts some thirty processes.");

        List<Map<String, Object>> results = bench("--json", "allreduce", "dlpack", "load", "pool", "copy", "launch")
                .run()
                .succeeds()
                .json("results");

        assertThat(names(results))
                .contains("allreduce 64KiB-shared", "allreduce 8B-gloo", "dlpack to-numpy", "load small-tensors")
                .contains("load attach", "pool varied", "copy convert", "launch kernel");
        // A cold load needs fio, and a temporary folder on a disk.
        assertThat(results)
                .filteredOn(result -> !result.get("case").equals("cold"))
                .allSatisfy(BenchCommandTest::isCompared);
    }

    private Command bench(Object... arguments) {
        Stream<Object> first = Stream.of("bench", "--quick", "--page", folder.resolve("page.html"));
        return hotbay(Stream.concat(first, Stream.of(arguments)).toArray()).within(Duration.ofMinutes(5));
    }

    private static List<String> names(List<Map<String, Object>> results) {
        return results.stream()
                .map(result -> result.get("suite") + " " + result.get("case"))
                .toList();
    }

    private static void isCompared(Map<String, Object> result) {
        assertThat(result.get("ratio")).as("%s", result).isNotNull();
        double hotbay = ((Number) result.get("hotbay")).doubleValue();
        double peer = ((Number) result.get("peer_value")).doubleValue();
        assertThat(((Number) result.get("ratio")).doubleValue())
                .isCloseTo(result.get("unit").equals("GB/s") ? hotbay / peer : peer / hotbay, withinPercentage(0.01));
        assertThat(result).containsKeys("peer", "hotbay_quartiles", "peer_quartiles", "hotbay_heap_bytes");
    }
}
