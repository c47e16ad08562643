package dev.hotbay.collective.internal;

import dev.hotbay.collective.ReduceOp;
import dev.hotbay.dlpack.DataType;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** Reductions as the documentation defines them, in the plainest code, and sharing none with the product. */
final class PlainReference {
    private PlainReference() {}

    static byte[] reduce(DataType type, ReduceOp op, List<byte[]> inputs) {
        List<ByteBuffer> ranks = inputs.stream().map(PlainReference::wrap).toList();
        ByteBuffer result = wrap(new byte[inputs.getFirst().length]);
        while (result.hasRemaining()) {
            if (type.name().contains("int")) {
                reduceIntegers(type, op, ranks, result);
            } else {
                reduceFloats(type, op, ranks, result);
            }
        }
        return result.array();
    }

    private static void reduceIntegers(DataType type, ReduceOp op, List<ByteBuffer> ranks, ByteBuffer result) {
        BigInteger total = null;
        for (ByteBuffer rank : ranks) {
            long bits = switch (type.bits()) {
                case 8 -> rank.get();
                case 16 -> rank.getShort();
                case 32 -> rank.getInt();
                default -> rank.getLong();
            };
            BigInteger value = BigInteger.valueOf(bits);
            if (bits < 0 && type.name().startsWith("u")) {
                value = value.add(BigInteger.ONE.shiftLeft(type.bits()));
            }
            total = total == null
                    ? value
                    : switch (op) {
                        case SUM, AVG -> total.add(value);
                        case PRODUCT -> total.multiply(value);
                        case MIN -> total.min(value);
                        case MAX -> total.max(value);
                    };
        }
        long bits = (op == ReduceOp.AVG ? total.divide(BigInteger.valueOf(ranks.size())) : total).longValue();
        switch (type.bits()) {
            case 8 -> result.put((byte) bits);
            case 16 -> result.putShort((short) bits);
            case 32 -> result.putInt((int) bits);
            default -> result.putLong(bits);
        }
    }

    /** One float32 operation done in float64 and then rounded is exactly that float32 operation. */
    private static void reduceFloats(DataType type, ReduceOp op, List<ByteBuffer> ranks, ByteBuffer result) {
        double total = read(type, ranks.getFirst());
        for (ByteBuffer rank : ranks.subList(1, ranks.size())) {
            double value = read(type, rank);
            total = switch (op) {
                case SUM, AVG -> total + value;
                case PRODUCT -> total * value;
                case MIN -> Math.min(total, value);
                case MAX -> Math.max(total, value);
            };
            total = type.bits() == 64 ? total : (float) total;
        }
        total = op == ReduceOp.AVG ? total / ranks.size() : total;
        switch (type.name()) {
            case "float16" -> result.putShort(Double.isNaN(total) ? 0x7E00 : Float.floatToFloat16((float) total));
            case "bfloat16" -> result.putShort(bfloat16((float) total));
            case "float32" -> result.putInt(Float.floatToIntBits((float) total));
            default -> result.putLong(Double.doubleToLongBits(total));
        }
    }

    private static double read(DataType type, ByteBuffer rank) {
        return switch (type.name()) {
            case "float16" -> Float.float16ToFloat(rank.getShort());
            case "bfloat16" -> Float.intBitsToFloat(rank.getShort() << 16);
            case "float32" -> rank.getFloat();
            default -> rank.getDouble();
        };
    }

    private static short bfloat16(float value) {
        int kept = Float.floatToIntBits(value) >>> 16;
        int dropped = Float.floatToIntBits(value) & 0xFFFF;
        return (short) (dropped > 0x8000 || (dropped == 0x8000 && kept % 2 == 1) ? kept + 1 : kept);
    }

    private static ByteBuffer wrap(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    }
}
