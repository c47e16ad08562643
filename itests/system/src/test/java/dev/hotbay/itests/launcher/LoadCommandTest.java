package dev.hotbay.itests.launcher;

import static dev.hotbay.itests.Command.hotbay;
import static dev.hotbay.itests.launcher.CheckpointFile.sha256;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoadCommandTest {
    private static final byte[] DATA = CheckpointFile.randomBytes(3_000_025);
    private static final String HEADER = """
            {"w":{"dtype":"F32","shape":[1000,750],"data_offsets":[0,3000000]},
            "empty":{"dtype":"I64","shape":[0,3],"data_offsets":[3000000,3000000]},
            "重み\\u001b[2J":{"dtype":"U8","shape":[25],"data_offsets":[3000000,3000025]}}""";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void theDigestsAreThoseOfTheFilesBytes(int ranks) throws Exception {
        Command.Result result = hotbay("load", file(), "--sha256", "--json", "--ranks", ranks)
                .run()
                .succeeds();

        assertThat(result.json("tensors")).containsExactlyInAnyOrderElementsOf(expectedTensors());
        assertThat(result.json())
                .containsOnlyKeys("tensors", "bytes", "seconds", "path")
                .containsEntry("bytes", (long) DATA.length);
        assertThat(result.err()).isEmpty();
    }

    @Test
    void aSavedCopyLoadsTheSameAndNamesStayTextEvenInTheCLocale() throws Exception {
        // The shell makes the name, as this JVM's own locale may have no way to write it.
        String script = "f=$(printf 'mod\\303\\250le 2.safetensors'); \"$0\" load \"$1\" --save \"$f\" >&2"
                + " && \"$0\" load \"$f\" --sha256 --json";
        Command.Result result = Command.of("sh", "-c", script, Command.ROOT.resolve("hotbay"), file())
                .env("LC_ALL", "C")
                .in(folder)
                .run()
                .succeeds();

        assertThat(result.err())
                .contains("重み\\u001b[2J", "Loaded 3 tensors", "modèle 2")
                .doesNotContain("\033");
        assertThat(result.json("tensors")).containsExactlyInAnyOrderElementsOf(expectedTensors());
        Command.of("sh", "-c", "rm ./mod*2.safetensors").in(folder).run().succeeds();
    }

    @Test
    void dtypeConvertsTheFloatsAlone() throws Exception {
        Path file = CheckpointFile.write(folder.resolve("halves.safetensors"), """
                {"w":{"dtype":"BF16","shape":[2],"data_offsets":[0,4]},
                "ids":{"dtype":"U8","shape":[1],"data_offsets":[4,5]}}""", new byte[] {1, 2, 3, 4, 5});

        Command.Result result = hotbay("load", file, "--dtype", "F32", "--sha256", "--json")
                .run()
                .succeeds();

        assertThat(result.json("tensors"))
                .containsExactly(
                        tensor("w", "F32", List.of(2L), sha256(new byte[] {0, 0, 1, 2, 0, 0, 3, 4}, 0, 8)),
                        tensor("ids", "U8", List.of(1L), sha256(new byte[] {5}, 0, 1)));
        assertThat(result.err()).isEmpty();
        assertThat(hotbay("load", file, "--dtype", "I8").run().refusal()).contains("I8", "BF16");
    }

    @Test
    void aMissingFileIsNamed() {
        assertThat(hotbay("load", "@absent.safetensors").in(folder).run().refusal())
                .contains("@absent.safetensors");
    }

    @Test
    void aTruncatedFileGetsOneMessageFromAllRanksAndLeavesNothingBehind() throws IOException {
        Path cut =
                CheckpointFile.write(folder.resolve("cut.safetensors"), HEADER, Arrays.copyOf(DATA, DATA.length - 4));
        Path temporary = Files.createDirectory(folder.resolve("temporary"));

        Command.Result result = hotbay("load", cut, "--ranks", 2, "--json", "--save", temporary.resolve("out"))
                .env("TMPDIR", temporary)
                .run();

        assertThat(result.refusal()).contains("cut.safetensors", "4 bytes");
        assertThat(result.out()).isEmpty();
        assertThat(temporary).isEmptyDirectory();
    }

    @Test
    void threeGibibytesLoadWithASmallHeapAndLittleElseResident() throws Exception {
        long size = 3L << 30;
        Path file = CheckpointFile.sparse(folder.resolve("big.safetensors"), size, 42);
        AtomicLong peak = new AtomicLong();

        try (Command.Running load = hotbay("load", file, "--device", "host:0", "--sha256", "--json")
                .env("HOTBAY_JAVA_OPTS", "-Xmx256m")
                .start()) {
            load.await("its end", () -> {
                peak.accumulateAndGet(residentPeak(load.process()), Math::max);
                return !load.process().isAlive();
            });
            assertThat(load.await().succeeds().json("tensors").getFirst())
                    .containsEntry("sha256", digestOfZerosEndingIn(42, size));
        }
        System.out.printf("Loading 3 GiB took %.3f times that in resident memory%n", peak.doubleValue() / size);
        assertThat(peak.get()).isBetween(size, size + size / 10);
    }

    private Path file() throws IOException {
        return CheckpointFile.write(folder.resolve("a model.safetensors"), HEADER, DATA);
    }

    private static List<Map<String, Object>> expectedTensors() throws Exception {
        return List.of(
                tensor("w", "F32", List.of(1000L, 750L), sha256(DATA, 0, 3_000_000)),
                tensor("empty", "I64", List.of(0L, 3L), sha256(DATA, 0, 0)),
                tensor("重み\033[2J", "U8", List.of(25L), sha256(DATA, 3_000_000, DATA.length)));
    }

    private static Map<String, Object> tensor(String name, String dtype, List<Long> shape, String digest) {
        return Map.of("name", name, "dtype", dtype, "shape", shape, "sha256", digest);
    }

    private static String digestOfZerosEndingIn(int last, long size) throws Exception {
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        byte[] piece = new byte[1 << 20];
        for (long left = size; left > piece.length; left -= piece.length) {
            digest.update(piece);
        }
        piece[piece.length - 1] = (byte) last;
        return HexFormat.of().formatHex(digest.digest(piece));
    }

    /** The kernel's own high-water mark, or 0 once the process has ended. */
    private static long residentPeak(Process process) {
        try {
            return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
                    .filter(line -> line.startsWith("VmHWM:"))
                    .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
                    .sum();
        } catch (IOException _) {
            return 0;
        }
    }
}
