package dev.hotbay.itests.launcher;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.itests.Command;
import dev.hotbay.itests.python.Environment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code load --share} and {@code load --attach} between processes, and the Python file beside them. */
class ShareCommandTest {
    private static final long BYTES = Command.FULL ? 1L << 30 : 64L << 20;
    private static final Path PYTHON_FILE = Command.ROOT.resolve("launcher/src/main/python/hotbay_attach.py");

    @TempDir
    Path temporary;

    private Command load(Object... arguments) {
        return Command.hotbay(Stream.concat(Stream.of("load"), Arrays.stream(arguments))
                        .toArray())
                .env("HOTBAY_SOCKET_DIR", temporary.resolve("sockets"));
    }

    private List<Path> sockets() throws IOException {
        try (Stream<Path> files = Files.walk(temporary.resolve("sockets"))) {
            return files.filter(file -> !Files.isDirectory(file)).toList();
        }
    }

    /** A process's share of the pages of its memory files. */
    private static long sharedBytes(Command.Running holder) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + holder.process().pid() + "/smaps_rollup")).stream()
                .filter(line -> line.startsWith("Pss_Shmem:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) * 1024)
                .sum();
    }

    @Test
    void threeProcessesHoldOneCopyAndAFourthAttachesAfterTheFirstIsKilled() throws Exception {
        Path file = CheckpointFile.sparse(temporary.resolve("model.safetensors"), BYTES, 0x5A);
        try (Command.Running first =
                load(file, "--device", "host:0", "--sha256", "--share", "m").start()) {
            first.awaitText("sharing");
            String digest = first.out().replaceAll("(?s).*(\\p{XDigit}{64}).*", "$1");
            Files.delete(file);
            // The file is gone, so only a check ahead of the load can speak of the name.
            assertThat(load(file, "--share", "m").run().refusal()).contains("Other memory has that name");
            Command relay = load("--attach", "m", "--device", "host:0", "--sha256", "--share", "m");
            try (Command.Running second = relay.start();
                    Command.Running third = relay.start()) {
                second.awaitText("sharing");
                third.awaitText("sharing");
                assertThat(List.of(second.out(), third.out())).allMatch(out -> out.contains(digest));
                assertThat(sharedBytes(second)).isGreaterThan(BYTES / 4);
                assertThat(sharedBytes(first) + sharedBytes(second) + sharedBytes(third))
                        .isBetween(BYTES - (1 << 20), BYTES + (4 << 20));

                first.process().destroyForcibly().waitFor();
                Path saved = temporary.resolve("saved.safetensors");
                List<Map<String, Object>> tensors = load(
                                "--attach", "m", "--device", "host:0", "--sha256", "--json", "--save", saved)
                        .run()
                        .succeeds()
                        .json("tensors");
                assertThat(tensors.getFirst()).containsEntry("sha256", digest);
                assertThat(Files.size(saved)).isGreaterThan(BYTES);

                second.process().destroyForcibly().waitFor();
                third.process().destroy();
                assertThat(third.await().err()).isEmpty();
            }
        }
        assertThat(sockets()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"cuda,", "rocm, hip-6"})
    void aVendorsMemoryIsAttachedInAnotherProcess(String vendor, String profile) throws Exception {
        assumeTrue(Command.FULL || profile == null, "Each vendor costs two more starts.");
        byte[] data = CheckpointFile.randomBytes(3 << 20);
        Path file = CheckpointFile.write(
                temporary.resolve("model.safetensors"),
                "{\"w\":{\"dtype\":\"U8\",\"shape\":[%d],\"data_offsets\":[0,%<d]}}".formatted(data.length),
                data);
        try (Command.Running holder = load(
                        file, "--emulate", vendor, "--device", vendor + ":1", "--share", "m", "--json")
                .start()) {
            holder.awaitText("sharing");
            Command.Result attached = load("--attach", "m", "--emulate", vendor, "--device", vendor + ":1", "--sha256")
                    .env("HOTBAY_EMULATOR_PROFILE", profile)
                    .run();
            assertThat(attached.succeeds().out())
                    .contains(CheckpointFile.sha256(data, 0, data.length), "Attached 1 tensor", "(emulated)");
            if (Command.FULL && profile == null) {
                assertThat(load("--attach", "m", "--emulate", vendor).run().refusal())
                        .contains("It is not on cuda:0", "calls cuda:1");
            }
        }
    }

    @Test
    void pythonAttachesWithNoJvm() throws Exception {
        Path script = Command.ROOT.resolve("itests/system/src/test/python/attach_shared.py");
        Command python = Command.of(Environment.python(), "-B", script, temporary.resolve("model.safetensors"))
                .env("PYTHONPATH", PYTHON_FILE.getParent())
                .env("HOTBAY_SOCKET_DIR", temporary.resolve("sockets"));
        try (Command.Running reader = python.start()) {
            reader.awaitText("written");
            try (Command.Running holder = load(
                            temporary.resolve("model.safetensors"), "--device", "host:0", "--share", "m")
                    .start()) {
                holder.awaitText("sharing");
                reader.type("shared");
                reader.awaitText("attached");
                holder.process().destroyForcibly().waitFor();
            }
            reader.type("killed");
            assertThat(reader.await().succeeds().out()).contains("done");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "file --attach m, not both",
        "file --share a/b, cannot name shared weights",
        "file --share m --ranks 2, not on ranks"
    })
    void badOptionsAreRefusedBeforeLoading(String line, String message) {
        assertThat(load((Object[]) line.split(" ")).run().refusal()).contains(message);
    }
}
