package dev.hotbay.dlpack;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The names and widths of {@code DLDataTypeCode}. */
final class TypeCodes {
    private static final Pattern WIDTH_AND_LANES = Pattern.compile("([1-9][0-9]{0,2})?(?:_x([1-9][0-9]{0,4}))?");

    private static final int ANY_WIDTH = 0;

    /** Indexed by code. */
    private static final List<Family> FAMILIES = List.of(
            new Family("int", ANY_WIDTH),
            new Family("uint", ANY_WIDTH),
            new Family("float", ANY_WIDTH),
            new Family("handle", ANY_WIDTH),
            new Family("bfloat", ANY_WIDTH),
            new Family("complex", ANY_WIDTH),
            new Family("bool", 8),
            new Family("float8_e3m4", 8),
            new Family("float8_e4m3", 8),
            new Family("float8_e4m3b11fnuz", 8),
            new Family("float8_e4m3fn", 8),
            new Family("float8_e4m3fnuz", 8),
            new Family("float8_e5m2", 8),
            new Family("float8_e5m2fnuz", 8),
            new Family("float8_e8m0fnu", 8),
            new Family("float6_e2m3fn", 6),
            new Family("float6_e3m2fn", 6),
            new Family("float4_e2m1fn", 4));

    private record Family(String name, int bits) {}

    private TypeCodes() {}

    static boolean defines(int code, int bits) {
        if (code < 0 || code >= FAMILIES.size()) {
            return false;
        }
        int fixed = FAMILIES.get(code).bits();
        return fixed == ANY_WIDTH ? bits >= 1 && bits <= 0xFF : bits == fixed;
    }

    static String name(int code, int bits) {
        Family family = FAMILIES.get(code);
        return family.bits() == ANY_WIDTH ? family.name() + bits : family.name();
    }

    static DataType parse(String name) {
        for (int code = 0; code < FAMILIES.size(); code++) {
            Family family = FAMILIES.get(code);
            if (name.startsWith(family.name())) {
                Matcher suffix =
                        WIDTH_AND_LANES.matcher(name.substring(family.name().length()));
                if (suffix.matches() && (suffix.group(1) != null) == (family.bits() == ANY_WIDTH)) {
                    return new DataType(code, number(suffix.group(1), family.bits()), number(suffix.group(2), 1));
                }
            }
        }
        throw new IllegalArgumentException(
                "'" + name + "' is not a data type. Use a name such as float32, bfloat16, int64, uint8 or bool.");
    }

    private static int number(@Nullable String digits, int otherwise) {
        return digits == null ? otherwise : Integer.parseInt(digits);
    }
}
