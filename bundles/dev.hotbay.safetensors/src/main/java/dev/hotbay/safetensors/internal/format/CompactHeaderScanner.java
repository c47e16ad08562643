package dev.hotbay.safetensors.internal.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The fast path for a header as the safetensors library and Hotbay write it: JSON without white space or escapes, in
 * ASCII, with each tensor's keys in their usual order. Weights are mostly loaded by a new JVM, in which a general parser
 * takes five times as long.
 *
 * <p>It judges nothing. {@link HeaderBuilder} checks what it finds, and at any other spelling, right or wrong, it gives
 * up and leaves the header to the JSON parser. The fuzz test holds the two to the same results.
 */
final class CompactHeaderScanner {
    private static final byte[] DTYPE = "{\"dtype\":".getBytes(ISO_8859_1);
    private static final byte[] SHAPE = ",\"shape\":[".getBytes(ISO_8859_1);
    private static final byte[] OFFSETS = ",\"data_offsets\":[".getBytes(ISO_8859_1);

    /** So many digits cannot overflow. */
    private static final int MAX_DIGITS = 18;

    private final byte[] json;
    private final HeaderBuilder header;
    private final long[] numbers = new long[Limit.DIMENSIONS.max()];
    private int at;

    private CompactHeaderScanner(byte[] json, HeaderBuilder header) {
        this.json = json;
        this.header = header;
    }

    /** Says whether it could read the whole. If not, the builder has a part, and must be dropped. */
    static boolean scan(byte[] json, HeaderBuilder header) {
        return new CompactHeaderScanner(json, header).document();
    }

    private boolean document() {
        if (!skip('{')) {
            return false;
        }
        do {
            if (!member()) {
                return false;
            }
        } while (skip(','));
        if (!skip('}')) {
            return false;
        }
        while (at < json.length && json[at] == ' ') {
            at++;
        }
        return at == json.length;
    }

    private boolean member() {
        String name = string(Limit.NAME_LENGTH);
        if (name == null || !skip(':')) {
            return false;
        }
        header.addName(name);
        return name.equals(Header.METADATA) ? metadata() : tensor(name);
    }

    private boolean metadata() {
        if (!skip('{')) {
            return false;
        }
        if (skip('}')) {
            return true;
        }
        do {
            String key = string(Limit.NAME_LENGTH);
            String value = key != null && skip(':') ? string(Limit.TEXT_LENGTH) : null;
            if (key == null || value == null) {
                return false;
            }
            header.addMetadata(key, value);
        } while (skip(','));
        return skip('}');
    }

    private boolean tensor(String name) {
        String type = skip(DTYPE) ? string(Limit.NAME_LENGTH) : null;
        Dtype dtype = type == null ? null : Dtype.named(type);
        long[] shape = skip(SHAPE) ? numbers() : null;
        long[] offsets = skip(OFFSETS) ? numbers() : null;
        if (dtype == null || shape == null || offsets == null || !skip('}')) {
            return false;
        }
        header.addTensor(name, dtype, shape, offsets);
        return true;
    }

    private @Nullable String string(Limit limit) {
        if (!skip('"')) {
            return null;
        }
        int start = at;
        // Bytes beyond ASCII are negative.
        for (int end = start; end < json.length && json[end] >= ' ' && json[end] != '\\'; end++) {
            if (json[end] == '"') {
                at = end + 1;
                return end - start <= limit.max() ? new String(json, start, end - start, ISO_8859_1) : null;
            }
        }
        return null;
    }

    /** Reads the rest of an array, whose bracket has been opened. */
    private long @Nullable [] numbers() {
        int count = 0;
        while (!skip(']')) {
            long number = count == 0 || skip(',') ? number() : -1;
            if (number < 0 || count == numbers.length) {
                return null;
            }
            numbers[count++] = number;
        }
        return Arrays.copyOf(numbers, count);
    }

    /** Negative if there is none. JSON forbids leading zeros. */
    private long number() {
        int start = at;
        long value = 0;
        for (; at < json.length && json[at] >= '0' && json[at] <= '9'; at++) {
            value = value * 10 + (json[at] - '0');
        }
        int digits = at - start;
        return digits == 0 || digits > MAX_DIGITS || (digits > 1 && json[start] == '0') ? -1 : value;
    }

    private boolean skip(char expected) {
        if (at == json.length || json[at] != expected) {
            return false;
        }
        at++;
        return true;
    }

    private boolean skip(byte[] expected) {
        if (json.length - at < expected.length) {
            return false;
        }
        for (int index = 0; index < expected.length; index++) {
            if (json[at + index] != expected[index]) {
                return false;
            }
        }
        at += expected.length;
        return true;
    }
}
