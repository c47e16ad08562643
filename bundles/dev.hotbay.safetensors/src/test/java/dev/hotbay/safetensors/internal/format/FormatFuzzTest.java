package dev.hotbay.safetensors.internal.format;

import static dev.hotbay.safetensors.internal.format.Samples.entry;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.shared.text.Text;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Seeded mutation of good input. The system property hotbay.fuzz.seconds makes each test run that long. */
class FormatFuzzTest {
    private static final int QUICK_ROUNDS = 5000;
    private static final Duration LONG_RUN = Duration.ofSeconds(Long.getLong("hotbay.fuzz.seconds", 0));
    private static final List<String> TOKENS = List.of(
            "{",
            "}",
            "[",
            "]",
            ",",
            ":",
            "\"",
            "\\",
            "null",
            "true",
            "-1",
            "0",
            "1",
            "8",
            "1e9",
            "0.5",
            "\0",
            " ",
            "\377",
            "4294967296",
            "9223372036854775807",
            "9223372036854775808",
            "\\ud800",
            "\\u001b",
            "../",
            "/",
            "F4",
            "I64",
            "\"__metadata__\"",
            "\"dtype\"",
            "\"shape\"",
            "\"weight_map\"",
            "\357\273\277",
            "\377\376",
            "[".repeat(40));
    private static final byte[] HEADER = Samples.json(Samples.header(
            "'__metadata__':{'format':'pt'}",
            entry("a", "F32", "[2,2]", 0, 16),
            entry("é", "F4", "[4]", 16, 18),
            entry("none", "I64", "[0]", 18, 18),
            entry("one", "BF16", "[]", 18, 20)));
    private static final byte[] INDEX =
            Samples.json("{'metadata':{'total_size':20},'weight_map':{'a':'x/1.safetensors','é':'2.safetensors'}}");

    @Test
    void aDamagedHeaderIsRefusedOrCoversItsFileExactly() {
        fuzz(
                random -> random.nextInt(4) == 0
                        ? mutate(Samples.file(HEADER, new byte[20]), random)
                        : Samples.file(mutate(HEADER, random), new byte[20]),
                bytes -> {
                    long end = bytes.length;
                    for (Header.Entry entry : HeaderReader.read(Samples.inMemory("m", bytes))
                            .entries()
                            .reversed()) {
                        assertThat(entry.position() + entry.byteSize()).isEqualTo(end);
                        end = entry.position();
                    }
                    assertThat(end).isGreaterThanOrEqualTo(10);
                });
    }

    @Test
    void aDamagedIndexIsRefusedOrStaysInItsFolder() {
        fuzz(
                random -> mutate(INDEX, random),
                bytes -> assertThat(IndexReader.read(Samples.inMemory("i.json", bytes))
                                .values())
                        .allMatch(shard -> shard.normalize().startsWith(Path.of("models"))));
    }

    @Test
    void whatIsWrittenReadsBack() {
        var random = new Random(3);
        for (int round = 0; round < 300; round++) {
            var tensors = new LinkedHashMap<String, Layout>();
            for (int count = random.nextInt(6); count > 0; count--) {
                Dtype dtype = Dtype.values()[random.nextInt(Dtype.values().length)];
                tensors.put(text(random), Layout.dense(dtype.dataType(), 1 + random.nextInt(3), 4));
            }
            Map<String, String> metadata = Map.of(text(random), text(random));
            byte[] start = HeaderWriter.write(tensors, metadata);
            long data = tensors.values().stream().mapToLong(Layout::byteSize).sum();
            Header header = HeaderReader.read(Samples.inMemory("m", Arrays.copyOf(start, start.length + (int) data)));
            assertThat(start.length % 8).isZero();
            assertThat(header.metadata()).isEqualTo(metadata);
            assertThat(header.entries())
                    .map(entry -> Map.entry(entry.info().name(), entry.info().layout()))
                    .containsExactlyElementsOf(tensors.entrySet());
        }
    }

    private static void fuzz(Function<Random, byte[]> input, Consumer<byte[]> parseAndCheck) {
        var random = new Random(Long.getLong("hotbay.fuzz.seed", 1));
        long deadline = System.nanoTime() + LONG_RUN.toNanos();
        long accepted = 0;
        long round = 0;
        for (; round < QUICK_ROUNDS || System.nanoTime() - deadline < 0; round++) {
            byte[] bytes = input.apply(random);
            try {
                parseAndCheck.accept(bytes);
                accepted++;
            } catch (CheckpointException refusal) {
                assertThat(refusal.getMessage()).hasSizeLessThan(2000).isEqualTo(Text.printable(refusal.getMessage()));
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError(
                        "Round " + round + ": " + HexFormat.of().formatHex(bytes), e);
            }
        }
        assertThat(accepted).as("inputs accepted").isStrictlyBetween(0L, round);
    }

    private static byte[] mutate(byte[] original, Random random) {
        var text = new StringBuilder(new String(original, ISO_8859_1));
        for (int edits = 1 + random.nextInt(3); edits > 0 && !text.isEmpty(); edits--) {
            int from = random.nextInt(text.length());
            int to = Math.min(text.length(), from + random.nextInt(random.nextBoolean() ? 3 : 60));
            switch (random.nextInt(5)) {
                case 0 -> text.setCharAt(from, (char) random.nextInt(256));
                case 1 -> text.delete(from, to);
                case 2 -> text.insert(random.nextInt(text.length()), text.substring(from, to));
                default -> text.replace(from, to, TOKENS.get(random.nextInt(TOKENS.size())));
            }
        }
        return text.toString().getBytes(ISO_8859_1);
    }

    private static String text(Random random) {
        int[] codePoints = random.ints(random.nextInt(8), 0, random.nextBoolean() ? 0x80 : 0x20000)
                .filter(codePoint -> Character.getType(codePoint) != Character.SURROGATE)
                .toArray();
        return new String(codePoints, 0, codePoints.length);
    }
}
