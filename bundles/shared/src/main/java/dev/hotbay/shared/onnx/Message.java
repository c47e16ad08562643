package dev.hotbay.shared.onnx;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;

/** A Protocol Buffers message that is being written. Each call appends a field. */
public final class Message {
    private static final int VARINT = 0;
    private static final int LENGTH_DELIMITED = 2;

    private final ByteArrayOutputStream written = new ByteArrayOutputStream();

    /** The bytes that go before the content of a string, bytes or message field. */
    public static byte[] header(int field, long length) {
        return new Message()
                .varint(field << 3 | LENGTH_DELIMITED)
                .varint(length)
                .toByteArray();
    }

    public Message add(int field, long value) {
        return varint(field << 3 | VARINT).varint(value);
    }

    public Message add(int field, byte[] value) {
        written.writeBytes(header(field, value.length));
        written.writeBytes(value);
        return this;
    }

    public Message add(int field, String value) {
        return add(field, value.getBytes(StandardCharsets.UTF_8));
    }

    public Message add(int field, Message value) {
        return add(field, value.toByteArray());
    }

    public byte[] toByteArray() {
        return written.toByteArray();
    }

    private Message varint(long value) {
        long rest = value;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            written.write((int) rest | 0x80);
        }
        written.write((int) rest);
        return this;
    }
}
