package dev.hotbay.itests.mixed;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Some bytes of a block, in the order in which a copy visits them. */
final class Cells {
    final Block block;
    final int[] offsets;

    Cells(Block block, int[] offsets) {
        this.block = block;
        this.offsets = offsets;
    }

    int[] get() {
        return Arrays.stream(offsets).map(offset -> block.bytes[offset]).toArray();
    }

    void set(int[] values) {
        for (int index = 0; index < offsets.length; index++) {
            block.bytes[offsets[index]] = values[index];
        }
    }

    void set(byte[] values) {
        set(IntStream.range(0, values.length).map(index -> values[index] & 0xff).toArray());
    }

    void fill(int value) {
        for (int offset : offsets) {
            block.bytes[offset] = value;
        }
    }

    /** Does nothing where the bytes could not be read. */
    void check(byte @Nullable [] actual) {
        if (actual != null) {
            check(this, get(), actual);
            if (block.showsLeaks && !block.secret) {
                Secrets.checkAbsent(this, actual);
            }
        }
    }

    static void check(Object what, int[] expected, byte[] actual) {
        assertThat(actual.length).as("length of %s", what).isEqualTo(expected.length);
        for (int index = 0; index < actual.length; index++) {
            if (expected[index] != Block.UNKNOWN && expected[index] != (actual[index] & 0xff)) {
                throw new AssertionError(
                        "Byte %d of %s is %#x, not %#x.".formatted(index, what, actual[index], expected[index]));
            }
        }
    }

    @Override
    public String toString() {
        return "%s[%d..%d: %d]".formatted(block.name, offsets[0], offsets[offsets.length - 1], offsets.length);
    }
}
