package dev.hotbay.safetensors.internal.format;

import static dev.hotbay.safetensors.internal.format.Samples.entry;
import static dev.hotbay.safetensors.internal.format.Samples.file;
import static dev.hotbay.safetensors.internal.format.Samples.header;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.checkpoint.TensorInfo;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Stream;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class HeaderReaderTest {
    private static final String FOUR_BYTES = entry("a", "U8", "[4]", 0, 4);

    @ParameterizedTest
    @CsvSource({
        "BOOL,bool,12",
        "U8,uint8,12",
        "I8,int8,12",
        "I16,int16,24",
        "U16,uint16,24",
        "I32,int32,48",
        "U32,uint32,48",
        "I64,int64,96",
        "U64,uint64,96",
        "F16,float16,24",
        "BF16,bfloat16,24",
        "F32,float32,48",
        "F64,float64,96",
        "C64,complex64,96",
        "F8_E5M2,float8_e5m2,12",
        "F8_E4M3,float8_e4m3fn,12",
        "F8_E8M0,float8_e8m0fnu,12",
        "F8_E4M3FNUZ,float8_e4m3fnuz,12",
        "F8_E5M2FNUZ,float8_e5m2fnuz,12",
        "F6_E2M3,float6_e2m3fn,9",
        "F6_E3M2,float6_e3m2fn,9",
        "F4,float4_e2m1fn,6"
    })
    void knowsEveryDtype(String dtype, String dataType, int bytes) {
        TensorInfo info = read(file(header(entry("t", dtype, "[3,4]", 0, bytes)), new byte[bytes]))
                .entries()
                .getFirst()
                .info();
        assertThat(info.dtype()).isEqualTo(dtype);
        assertThat(info.layout().dataType().name()).isEqualTo(dataType);
        assertThat(info.layout().byteSize()).isEqualTo(bytes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " ", "       ", "\n", "\r\n\t", "\0\0\0"})
    void dataStartsRightAfterAnyPadding(String padding) {
        String json = header(FOUR_BYTES) + padding;
        assertThat(read(file(json, new byte[4])).entries().getFirst().position())
                .isEqualTo(8 + json.length());
    }

    @Test
    void takesKeysInAnyOrderAndIgnoresUnknownOnes() {
        Header header = read(file(
                " {'层.β😀':{'data_offsets':[4,8],'note':{'x':[1]},'shape':[],'dtype':'F32'},'__metadata__':{'k':'v'},"
                        + entry("empty", "F32", "[0,3]", 4, 4) + "," + FOUR_BYTES + "}",
                new byte[8]));
        assertThat(header.entries()).extracting(entry -> entry.info().name()).containsExactly("a", "empty", "层.β😀");
        assertThat(header.metadata()).isEqualTo(Map.of("k", "v"));
    }

    @Test
    void takesNoTensorsAndNullMetadata() {
        assertThat(read(file("{'__metadata__':null}", new byte[0])).entries()).isEmpty();
    }

    @Test
    void aLengthThatStartsLikeAPickleIsStillALength() {
        String json = header(FOUR_BYTES);
        byte[] bytes = file(json + " ".repeat(0x280 - json.length()), new byte[4]);
        assertThat(read(bytes).entries()).hasSize(1);
        refusal(Arrays.copyOf(bytes, bytes.length - 1)).hasMessageContaining("truncated");
    }

    static Stream<Arguments> faults() {
        long most = Long.MAX_VALUE;
        return Stream.of(
                arguments(header(entry("w", "F32", "[4]", 0, 16)), 12, "truncated, with 4 bytes missing"),
                arguments(header(FOUR_BYTES), 9, "5 bytes after its last tensor"),
                arguments(header(FOUR_BYTES, entry("b", "U8", "[4]", 2, 6)), 6, "\"b\" overlaps tensor \"a\""),
                arguments(header(FOUR_BYTES, entry("b", "U8", "[4]", 0, 4)), 4, "overlaps"),
                arguments(header(FOUR_BYTES, entry("b", "U8", "[1]", 7, 8)), 8, "gap of 3 bytes"),
                arguments(header(entry("a", "U8", "[4]", 4, 0)), 4, "reversed"),
                arguments(header(entry("a", "U8", "[4]", -4, 0)), 4, "negative"),
                arguments(header(entry("a", "U8", "[-4]", 0, 4)), 4, "negative"),
                arguments(header(entry("a", "U8", "[4]", most - 4, most)), 4, "overflow"),
                arguments(header(entry("a", "U8", "[18446744073709551620]", 0, 4)), 4, "overflow"),
                arguments(header(entry("a", "F64", "[4294967296,4294967296]", 0, 0)), 0, "overflow"),
                arguments(header(entry("a", "F32", "[2]", 0, 4)), 4, "of 8 bytes, but its data_offsets span 4"),
                arguments(header(entry("a", "F4", "[3]", 0, 2)), 2, "whole byte"),
                arguments(header(entry("a", "U8", "[4.0]", 0, 4)), 4, "whole numbers"),
                arguments(header(entry("w", "F7", "[4]", 0, 4)), 4, "tensor \"w\" has the unknown dtype \"F7\""),
                arguments(header(FOUR_BYTES, entry("\\u0061", "U8", "[4]", 4, 8)), 8, "duplicate name, \"a\""),
                arguments("{'a':{'dtype':'U8','dtype':'I8','shape':[0],'data_offsets':[0,0]}}", 0, "duplicate dtype"),
                arguments("{'a':{'dtype':'U8','data_offsets':[0,0]}}", 0, "has no shape"),
                arguments("{'a':{'dtype':'U8','shape':[0],'data_offsets':[0]}}", 0, "1 data_offsets instead of 2"),
                arguments("{'__metadata__':{'step':7}}", 0, "\"step\" is not a string"),
                arguments("{'__metadata__':{'k':'1','k':'2'}}", 0, "duplicate name"),
                arguments("{'__metadata__':{'k':'\\ud800'}}", 0, "not valid Unicode"),
                arguments("[]", 0, "not a JSON object"),
                arguments("{'a':{", 0, "ends in the middle"),
                arguments("{a}", 0, "not valid JSON at line 1"),
                arguments("{} {}", 0, "goes on after"),
                arguments(header(entry("a", "U8", "[" + "1,".repeat(64) + "1]", 0, 1)), 1, "limit of 64 dimensions"),
                arguments("{'a':{'x':" + "[".repeat(100), 0, "limit of 32 levels"),
                arguments(header(entry("n".repeat(4097), "U8", "[4]", 0, 4)), 4, "limit of 4,096 characters"));
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource("faults")
    void refusesAFaultByName(String header, int dataBytes, String cause) {
        refusal(file(header, new byte[dataBytes])).hasMessageContaining(cause);
    }

    @Test
    void refusesEveryPrefixOfAFile() {
        byte[] whole = file(header(FOUR_BYTES), new byte[4]);
        refusal(new byte[0]).hasMessageContaining("empty");
        for (int length = 1; length < whole.length; length++) {
            refusal(Arrays.copyOf(whole, length)).hasMessageContaining("truncated");
        }
    }

    @Test
    void refusesBytesThatAreNotUtf8() {
        byte[] header = Samples.json(header(FOUR_BYTES));
        header[2] = (byte) 0xFF;
        refusal(file(header, new byte[4])).hasMessageContaining("not valid UTF-8");
    }

    @Test
    void refusesAHugeHeaderByItsLengthAlone() {
        byte[] bytes = file("{}", new byte[0]);
        ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).putLong(100_000_001);
        refusal(bytes).hasMessageContaining("limit of 100,000,000 bytes");
    }

    static Stream<Arguments> foreignFiles() {
        return Stream.of(
                arguments("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
                arguments("GGUF\3\0\0\0\0\0\0\0\0\0\0\0", "GGUF"),
                arguments("PK\3\4\0\0\b\b\0\0\0\0\0\0", "zip archive"),
                arguments("\200\2\212\nl\374\234F\371 j\250P\31.", "pickle"),
                arguments("\200\4\225\20\0\0\0\0\0\0\0}", "pickle"),
                arguments("\357\273\277\r\n<!DOCTYPE html><html>", "HTML page"),
                arguments("<html lang=en>", "HTML page"),
                arguments("\223NUMPY\1\0v\0{'descr'", ".npy"),
                arguments("\37\213\b\0\0\0\0\0\0\3", "gzip"),
                arguments("{\n \"weight_map\": {}}", "ends in .json"),
                arguments("\0".repeat(64), "all zeros"),
                arguments("Entry not found", "not a safetensors file"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource("foreignFiles")
    void namesAForeignFormat(String contents, String verdict) {
        refusal(contents.getBytes(ISO_8859_1)).hasMessageContaining(verdict);
    }

    @Test
    void aNameStaysTextInAMessage() {
        refusal(file(header(entry("\\u001b[2J\\n\\u202ex", "F7", "[4]", 0, 4)), new byte[4]))
                .hasMessageContaining("\"\\u001b[2J\\n\\u202ex\"")
                .message()
                .doesNotContain("\033", "\n");
    }

    private static Header read(byte[] bytes) {
        return HeaderReader.read(Samples.inMemory("m.safetensors", bytes));
    }

    private static AbstractThrowableAssert<?, ?> refusal(byte[] bytes) {
        return assertThatThrownBy(() -> read(bytes))
                .isInstanceOf(CheckpointException.class)
                .hasMessageContaining("models/m.safetensors");
    }
}
