package dev.hotbay.dlpack;

import static dev.hotbay.dlpack.DataType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;

class LayoutTest {
    private static long[] of(long... values) {
        return values;
    }

    @Test
    void aScalarHasOneElement() {
        Layout scalar = Layout.dense(FLOAT32);
        assertThat(of(scalar.elementCount(), scalar.byteSize(), scalar.endOffset()))
                .containsExactly(1, 4, 4);
    }

    @Test
    void anEmptyTensorTouchesNothing() {
        Layout empty = Layout.strided(FLOAT32, of(3, 0), of(-7, 2));
        assertThat(of(empty.byteSize(), empty.lowestOffset(), empty.endOffset()))
                .containsOnly(0);
        assertThat(empty.isContiguous()).isTrue();
    }

    @Test
    void aReversalReachesBelowTheFirstElement() {
        Layout reversed = Layout.strided(FLOAT32, of(2, 3), of(3, -1));
        assertThat(of(reversed.lowestOffset(), reversed.endOffset())).containsExactly(-8, 16);
        assertThat(reversed.isContiguous()).isFalse();
    }

    @Test
    void aBroadcastTouchesOneElement() {
        Layout broadcast = Layout.strided(FLOAT32, of(4), of(0));
        assertThat(of(broadcast.byteSize(), broadcast.endOffset())).containsExactly(16, 4);
        assertThat(broadcast.isContiguous()).isFalse();
    }

    @Test
    void theStrideOfASingleRowDoesNotMatter() {
        assertThat(Layout.strided(FLOAT32, of(1, 3), of(99, 1)).isContiguous()).isTrue();
    }

    @Test
    void sharesNoArrayWithItsCaller() {
        long[] shape = of(2, 3);
        Layout layout = Layout.dense(FLOAT32, shape);
        shape[0] = 9;
        layout.shape()[1] = 9;
        layout.strides()[1] = 9;
        assertThat(layout).isEqualTo(Layout.strided(FLOAT32, of(2, 3), of(3, 1)));
    }

    @Test
    void refusesWhatCannotBeAddressed() {
        assertThatIllegalArgumentException().isThrownBy(() -> Layout.dense(FLOAT32, -1));
        assertThatIllegalArgumentException().isThrownBy(() -> Layout.dense(FLOAT32, 1L << 31, 1L << 31));
        assertThatIllegalArgumentException().isThrownBy(() -> Layout.strided(FLOAT32, of(2), of(Long.MIN_VALUE)));
        assertThatIllegalArgumentException().isThrownBy(() -> Layout.strided(FLOAT32, of(2), of()));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Layout.dense(FLOAT32, new long[65]))
                .withMessageContaining("64 dimensions");
    }
}
