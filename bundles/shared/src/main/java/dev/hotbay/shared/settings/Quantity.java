package dev.hotbay.shared.settings;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;

/** A number followed by a unit, such as {@code 0.5G} or {@code 100 ms}. */
final class Quantity {
    /** Longer than any number that fits a {@code long}, and short enough to refuse at once. */
    private static final int MAX_LENGTH = 64;

    private static final long SECOND = 1_000_000_000L;
    private static final Map<String, Long> NANOSECONDS = Map.of(
            "ns",
            1L,
            "us",
            1_000L,
            "µs",
            1_000L,
            "ms",
            1_000_000L,
            "s",
            SECOND,
            "sec",
            SECOND,
            "m",
            60 * SECOND,
            "min",
            60 * SECOND,
            "h",
            3_600 * SECOND,
            "d",
            86_400 * SECOND);

    private final BigDecimal number;
    private final String unit;

    private Quantity(BigDecimal number, String unit) {
        this.number = number;
        this.unit = unit;
    }

    /** Bytes, rounded down. Every multiple is binary, as in {@code -Xmx}: {@code 1k}, {@code 1KB} and {@code 1KiB}. */
    static OptionalLong bytes(String text) {
        Quantity size = parse(text);
        if (size.unit.isEmpty() || size.unit.equals("b")) {
            return size.number.stripTrailingZeros().scale() > 0 ? OptionalLong.empty() : size.times(1);
        }
        int power = "kmgtp".indexOf(size.unit.charAt(0)) + 1;
        return switch (size.unit.substring(1)) {
            case "", "b", "i", "ib" -> power == 0 ? OptionalLong.empty() : size.times(1L << (10 * power));
            default -> OptionalLong.empty();
        };
    }

    /** Nanoseconds, rounded down. Only zero may go without a unit, since a bare number could mean any. */
    static OptionalLong nanoseconds(String text) {
        Quantity time = parse(text);
        if (time.unit.isEmpty() && time.number.signum() == 0) {
            return OptionalLong.of(0);
        }
        Long factor = NANOSECONDS.get(time.unit);
        return factor == null ? OptionalLong.empty() : time.times(factor);
    }

    private static Quantity parse(String text) {
        if (text.length() > MAX_LENGTH) {
            throw new NumberFormatException("too long");
        }
        int end = 0;
        while (end < text.length() && "0123456789._".indexOf(text.charAt(end)) >= 0) {
            end++;
        }
        var number = new BigDecimal(text.substring(0, end).replace("_", ""));
        return new Quantity(number, Typed.clean(text.substring(end)).toLowerCase(Locale.ROOT));
    }

    private OptionalLong times(long factor) {
        BigInteger product = number.multiply(BigDecimal.valueOf(factor)).toBigInteger();
        return product.bitLength() < Long.SIZE ? OptionalLong.of(product.longValue()) : OptionalLong.empty();
    }
}
