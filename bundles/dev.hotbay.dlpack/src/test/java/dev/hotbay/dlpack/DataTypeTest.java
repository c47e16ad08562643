package dev.hotbay.dlpack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.lang.reflect.Field;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DataTypeTest {
    @ParameterizedTest
    @CsvSource({
        "bool,6,8,1", "bfloat16,4,16,1", "float8_e4m3fn,10,8,1", "float8_e5m2,12,8,1", "float8_e8m0fnu,14,8,1",
        "float8_e4m3,8,8,1", "float32,2,32,1", "uint4,1,4,1", "complex128,5,128,1", "float4_e2m1fn_x2,17,4,2"
    })
    void namesStandForTheCodesOfTheHeader(String name, int code, int bits, int lanes) {
        assertThat(DataType.of(name)).isEqualTo(new DataType(code, bits, lanes)).hasToString(name);
    }

    @Test
    void everyConstantIsFoundByItsName() throws IllegalAccessException {
        assertThat(DataType.class.getFields()).isNotEmpty();
        for (Field constant : DataType.class.getFields()) {
            assertThat(DataType.of(constant.getName().toLowerCase(Locale.ROOT))).isEqualTo(constant.get(null));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "float", "float032", "bool8", "int999", "float32_x0", "float32_x70000", "double"})
    void refusesOtherNames(String name) {
        assertThatIllegalArgumentException().isThrownBy(() -> DataType.of(name));
    }

    @Test
    void packsNarrowTypesAndRoundsUp() {
        assertThat(DataType.FLOAT4_E2M1FN.byteSize(12)).isEqualTo(6);
        assertThat(DataType.FLOAT4_E2M1FN.byteSize(3)).isEqualTo(2);
        assertThat(DataType.FLOAT6_E2M3FN.byteSize(5)).isEqualTo(4);
    }

    @Test
    void sizesReachTheEndOfALongAndNoFurther() {
        assertThat(DataType.UINT8.byteSize(Long.MAX_VALUE)).isEqualTo(Long.MAX_VALUE);
        assertThatIllegalArgumentException().isThrownBy(() -> DataType.INT16.byteSize(1L << 62));
        assertThatIllegalArgumentException().isThrownBy(() -> DataType.INT16.byteSize(-1));
    }
}
