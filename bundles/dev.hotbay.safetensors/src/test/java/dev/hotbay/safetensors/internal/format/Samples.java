package dev.hotbay.safetensors.internal.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;

/** Checkpoints spelled out by hand, without the product's writer. JSON here has single quotes for double ones. */
public final class Samples {
    private Samples() {}

    public static byte[] file(String header, byte[] data) {
        return file(json(header), data);
    }

    public static byte[] file(byte[] header, byte[] data) {
        return ByteBuffer.allocate(8 + header.length + data.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(header.length)
                .put(header)
                .put(data)
                .array();
    }

    public static byte[] json(String text) {
        return text.replace('\'', '"').getBytes(UTF_8);
    }

    public static String entry(String name, String dtype, String shape, long from, long to) {
        return "'" + name + "':{'dtype':'" + dtype + "','shape':" + shape + ",'data_offsets':[" + from + "," + to
                + "]}";
    }

    public static String header(String... entries) {
        return "{" + String.join(",", entries) + "}";
    }

    public static byte[] pattern(int length) {
        byte[] bytes = new byte[length];
        for (int at = 0; at < length; at++) {
            bytes[at] = (byte) (at % 251);
        }
        return bytes;
    }

    static FileBytes inMemory(String name, byte[] bytes) {
        return new FileBytes() {
            @Override
            public Path path() {
                return Path.of("models", name);
            }

            @Override
            public long size() {
                return bytes.length;
            }

            @Override
            public void read(long position, MemorySegment target) {
                target.copyFrom(MemorySegment.ofArray(bytes).asSlice(position, target.byteSize()));
            }
        };
    }
}
