package dev.hotbay.shared.kernel;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ImageFormatTest {
    private static final List<ImageFormat> ALL = List.of(ImageFormat.values());
    private static final List<byte[]> CONTAINERS = List.of(elf(), fatbin(elf()), bundle(elf()), compressedBundle());

    @Test
    void aWholeImagePassesAndNoBeginningOfItDoes() {
        for (byte[] image : CONTAINERS) {
            ImageFormat.check(image, ALL);
            for (int length = 0; length < image.length; length++) {
                assertRefused(Arrays.copyOf(image, length), length + " bytes");
            }
        }
    }

    @Test
    void whatIsInsideAContainerIsCheckedToo() {
        byte[] cut = Arrays.copyOf(elf(), 150);
        assertRefused(fatbin(cut), "its table of sections reaches past the end");
        assertRefused(bundle(cut), "its table of sections reaches past the end");
        assertRefused(bundle(new byte[] {1, 2, 3}), "no code object");
    }

    @Test
    void ptxIsText() {
        ImageFormat.check("//\n.version 8.0\n\0\0".getBytes(US_ASCII), ALL);
        assertRefused(".version 8.0\0.target".getBytes(US_ASCII), "a zero byte inside");
        assertRefused("// source\n__global__ void k() {}".getBytes(US_ASCII), "no .version");
        // The wrapper that nvcc puts into host code, which holds a pointer.
        assertRefused(
                bytes(24)
                        .putInt(0x466243b1)
                        .putInt(1)
                        .put(".version".getBytes(US_ASCII))
                        .array(),
                "which are not");
    }

    @Test
    void damageGivesARefusalAndNoOtherException() {
        Random random = new Random(15);
        int refused = 0;
        for (int round = 0; round < 20_000; round++) {
            byte[] image = CONTAINERS.get(round % CONTAINERS.size()).clone();
            int at = random.nextInt(image.length);
            Arrays.fill(image, at, Math.min(image.length, at + 1 + random.nextInt(8)), (byte) random.nextInt());
            try {
                ImageFormat.check(image, ALL);
            } catch (IllegalArgumentException refusal) {
                assertThat(refusal).hasMessageStartingWith("Cannot load a module");
                refused++;
            }
        }
        assertThat(refused).isGreaterThan(5000);
    }

    private static void assertRefused(byte[] image, String reason) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ImageFormat.check(image, ALL))
                .withMessageContaining(reason);
    }

    /** A header, a table of one section, and that section, which holds the names. */
    private static byte[] elf() {
        ByteBuffer elf = bytes(200).put(new byte[] {0x7f, 'E', 'L', 'F', 2, 1});
        elf.putLong(40, 136).putShort(58, (short) 64).putShort(60, (short) 1);
        return elf.putInt(136 + 4, 3).putLong(136 + 24, 64).putLong(136 + 32, 8).array();
    }

    private static byte[] fatbin(byte[] content) {
        ByteBuffer fatbin = bytes(80 + content.length)
                .putInt(0xba55ed50)
                .putShort((short) 1)
                .putShort((short) 16);
        fatbin.putLong(64 + content.length).putInt(2).putInt(64).putLong(content.length);
        return fatbin.put(80, content).array();
    }

    private static byte[] bundle(byte[] content) {
        ByteBuffer bundle = bytes(64 + content.length).put("__CLANG_OFFLOAD_BUNDLE__".getBytes(US_ASCII));
        bundle.putLong(1).putLong(64).putLong(content.length).putLong(6).put("gfx90a".getBytes(US_ASCII));
        return bundle.put(64, content).array();
    }

    private static byte[] compressedBundle() {
        return bytes(40).put("CCOB".getBytes(US_ASCII)).putInt(2).putInt(40).array();
    }

    private static ByteBuffer bytes(int length) {
        return ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
    }
}
