package dev.hotbay.itests.onnx;

import static dev.hotbay.dlpack.DataType.FLOAT32;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.Hotbay;
import dev.hotbay.core.StatusSource;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Devices;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.model.Model;
import dev.hotbay.model.Models;
import dev.hotbay.shared.onnx.OnnxGraph;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.osgi.framework.InvalidSyntaxException;

/** Which library is loaded, when, and with what switched off. */
class LibraryTest extends OnnxFixture {
    private static final OnnxGraph CONSTANT = new OnnxGraph()
            .weight("w", new float[] {-3}, 1)
            .node("Abs", List.of("w"), "y")
            .output("y", FLOAT32, 1);

    @Test
    void theBundledOneLoadsForTheFirstModelAndNotForAStatus() throws Exception {
        long before = copiesMapped();
        try (Hotbay hotbay = Hotbay.start()) {
            assertThat(status(hotbay)).contains("first model");
            assertThat(copiesMapped()).isEqualTo(before);

            assertThat(answer(hotbay)).containsExactly(3);
            assertThat(copiesMapped()).isEqualTo(before + 1);
            assertThat(status(hotbay)).contains("ONNX Runtime 1.29.0 from its bundle");
        }
    }

    @Test
    void telemetryIsSwitchedOffWhereTheLibraryLooks() {
        open(CONSTANT);

        try (Scratch name = Scratch.of("ORT_DISABLE_TELEMETRY")) {
            long value = NativeLibrary.process()
                    .function(CFunction.of("getenv", ADDRESS, ADDRESS))
                    .call(name.address());
            assertThat(NativeMemory.string(value)).isEqualTo("1");
        }
    }

    @Test
    void aSettingNamesAnotherBuildWhichServesOneEngineAtATime() throws Exception {
        String platform = System.getProperty("os.arch").replace("amd64", "x64");
        Path library = folder.resolve("libonnxruntime.so");
        // The bundle's copy, under a name that the Java API's test in this process will not be bound to.
        try (InputStream packed =
                getClass().getResourceAsStream("/onnxruntime/linux-" + platform + "/libonnxruntime.so")) {
            String bytes = new String(packed.readAllBytes(), ISO_8859_1);
            Files.writeString(library, bytes.replace("libonnxruntime.so.1", "libonnxruntime.so.9"), ISO_8859_1);
        }
        Map<String, String> settings = Map.of("engine.onnx.library", folder.toString());

        try (Hotbay second = Hotbay.start(settings)) {
            try (Hotbay first = Hotbay.start(settings)) {
                assertThat(answer(first)).containsExactly(3);
                assertThat(status(first)).contains("from " + folder);
                assertThat(status(second)).contains("serves another ONNX engine");
            }
            sources(second).forEach(StatusSource::rescan);
            assertThat(answer(second)).containsExactly(3);
        }
    }

    @Test
    void aSettingThatNamesNothing() {
        try (Hotbay hotbay = Hotbay.start(Map.of("engine.onnx.library", folder + "/absent.so"))) {
            assertThatThrownBy(() -> answer(hotbay))
                    .isInstanceOf(UnavailableException.class)
                    .hasMessageContainingAll("absent.so", "engine.onnx.library");
        }
    }

    private float[] answer(Hotbay hotbay) {
        Path file = CONSTANT.write(folder.resolve("model.onnx"));
        try (Model model = hotbay.service(Models.class)
                .open(file, hotbay.service(Devices.class).get("host:0"))) {
            return floats(model, Map.of());
        }
    }

    private static String status(Hotbay hotbay) throws InvalidSyntaxException {
        return sources(hotbay).getFirst().status().getFirst().detail();
    }

    private static List<StatusSource> sources(Hotbay hotbay) throws InvalidSyntaxException {
        return hotbay.context().getServiceReferences(StatusSource.class, null).stream()
                .filter(reference -> reference.getBundle().getSymbolicName().equals("dev.hotbay.model"))
                .map(hotbay.context()::getService)
                .toList();
    }

    private static long copiesMapped() throws IOException {
        try (Stream<String> lines = Files.lines(Path.of("/proc/self/maps"))) {
            return lines.filter(line -> line.contains("hotbay-onnxruntime-"))
                    .map(line -> line.substring(line.indexOf('/')))
                    .distinct()
                    .count();
        }
    }
}
