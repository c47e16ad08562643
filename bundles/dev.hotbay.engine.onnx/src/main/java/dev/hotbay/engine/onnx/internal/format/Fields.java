package dev.hotbay.engine.onnx.internal.format;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.hotbay.model.ModelException;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.function.LongConsumer;

/**
 * A cursor over the fields of one <a href="https://protobuf.dev/programming-guides/encoding/">Protocol Buffers</a>
 * message. It copies nothing, and throws {@link ModelException} at anything malformed.
 */
final class Fields {
    private static final int VARINT = 0;
    private static final int FIXED_64 = 1;
    private static final int LENGTH_DELIMITED = 2;
    private static final int FIXED_32 = 5;
    private static final int LONGEST_TEXT = 1 << 20;

    private final MemorySegment message;
    private long position;
    private long start;
    private long tag;

    /** The field's number value, or the length of its content, which ends at the position. */
    private long value;

    Fields(MemorySegment message) {
        this.message = message;
    }

    static ModelException malformed(String what) {
        return new ModelException("It is no ONNX model, or only part of one: " + what
                + ". Export or copy it again; a file from Git LFS must be fetched first.");
    }

    /** Moves to the next field, and says whether there is one. */
    boolean next() {
        if (position == message.byteSize()) {
            return false;
        }
        start = position;
        tag = varint();
        if (tag < 8 || tag >>> Integer.SIZE != 0) {
            throw malformed("it is not in the Protocol Buffers format");
        }
        switch ((int) tag & 7) {
            case VARINT -> value = varint();
            case FIXED_64 -> skip(Long.BYTES);
            case FIXED_32 -> skip(Integer.BYTES);
            case LENGTH_DELIMITED -> {
                value = varint();
                skip(value);
            }
            default -> throw malformed("it is not in the Protocol Buffers format");
        }
        return true;
    }

    int number() {
        return (int) (tag >>> 3);
    }

    /** The whole field, with its tag. */
    MemorySegment encoded() {
        return message.asSlice(start, position - start);
    }

    MemorySegment content() {
        require(LENGTH_DELIMITED);
        return message.asSlice(position - value, value);
    }

    String text() {
        if (content().byteSize() > LONGEST_TEXT) {
            throw malformed("it has a name of more than 1 MiB");
        }
        return new String(content().toArray(JAVA_BYTE), StandardCharsets.UTF_8);
    }

    long integer() {
        require(VARINT);
        return value;
    }

    /** Reads a repeated integer, packed or not. */
    void integers(LongConsumer each) {
        if ((tag & 7) == VARINT) {
            each.accept(value);
            return;
        }
        for (Fields packed = new Fields(content()); packed.position < value; ) {
            each.accept(packed.varint());
        }
    }

    private void require(int wireType) {
        if ((tag & 7) != wireType) {
            throw malformed("its field " + number() + " holds the wrong kind of value");
        }
    }

    private long varint() {
        long result = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            skip(1);
            byte next = message.get(JAVA_BYTE, position - 1);
            result |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return result;
            }
        }
        throw malformed("it is not in the Protocol Buffers format");
    }

    private void skip(long bytes) {
        if (bytes < 0 || bytes > message.byteSize() - position) {
            throw malformed("it ends within a field");
        }
        position += bytes;
    }
}
