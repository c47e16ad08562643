package dev.hotbay.internal.cli;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes the start of a contiguous tensor for people to read. */
final class FirstValues {
    private static final int SHOWN = 4;

    private FirstValues() {}

    /** Empty for a type that Java cannot read. */
    static String of(Tensor tensor) {
        long count = tensor.layout().elementCount();
        int shown = (int) Math.min(count, SHOWN);
        byte[] start = new byte[(int) tensor.dataType().byteSize(shown)];
        try (Buffer all = tensor.asBuffer()) {
            all.read(0, MemorySegment.ofArray(start));
        }
        ByteBuffer bytes = ByteBuffer.wrap(start).order(ByteOrder.nativeOrder());
        List<String> values = new ArrayList<>();
        for (int index = 0; index < shown; index++) {
            Object value = next(tensor.dataType(), bytes);
            if (value == null) {
                return "";
            }
            values.add(value.toString());
        }
        return String.join(", ", values) + (count > shown ? ", ..." : "");
    }

    private static @Nullable Object next(DataType type, ByteBuffer bytes) {
        return switch (type.name()) {
            case "float64" -> bytes.getDouble();
            case "float32" -> bytes.getFloat();
            case "float16" -> Float.float16ToFloat(bytes.getShort());
            case "bfloat16" -> Float.intBitsToFloat(bytes.getShort() << Short.SIZE);
            case "int64" -> bytes.getLong();
            case "int32" -> bytes.getInt();
            case "int16" -> bytes.getShort();
            case "int8" -> bytes.get();
            case "uint64" -> Long.toUnsignedString(bytes.getLong());
            case "uint32" -> Integer.toUnsignedLong(bytes.getInt());
            case "uint16" -> Short.toUnsignedInt(bytes.getShort());
            case "uint8" -> Byte.toUnsignedInt(bytes.get());
            case "bool" -> bytes.get() != 0;
            default -> null;
        };
    }
}
