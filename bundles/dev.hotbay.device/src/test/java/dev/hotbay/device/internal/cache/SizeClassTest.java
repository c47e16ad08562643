package dev.hotbay.device.internal.cache;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class SizeClassTest {
    @Property(seed = "3", tries = 5000)
    void roundingWastesAnEighthAtMostAndNeverTwoMebibytes(@ForAll @IntRange(max = 44) int bits, @ForAll long noise) {
        long bytes = (1L << bits) + (noise & ((1L << bits) - 1));
        long size = SizeClass.round(bytes);
        assertThat(size - bytes).isBetween(0L, bytes < 4096 ? 511 : Math.min(bytes / 8, (2 << 20) - 1));
        assertThat(SizeClass.round(size)).isEqualTo(size);
    }

    @Example
    void eachSizeHasABinOfItsOwnUpToTheLast() {
        int bin = 0;
        for (long size = 512; bin < SizeClass.BINS - 1; size = SizeClass.round(size + 1)) {
            assertThat(SizeClass.bin(size)).as("bin of %d", size).isEqualTo(++bin);
        }
    }

    @Example
    void aLargeRequestIsNotRoundedToAPowerOfTwo() {
        assertThat(SizeClass.round(65L << 20)).isEqualTo(66L << 20);
    }
}
