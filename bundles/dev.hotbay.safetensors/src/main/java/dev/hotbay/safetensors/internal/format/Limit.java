package dev.hotbay.safetensors.internal.format;

import dev.hotbay.dlpack.Layout;
import java.util.Locale;

/** The bounds on what a checkpoint may ask of the parser. */
public enum Limit {
    HEADER_BYTES(100_000_000, "bytes of JSON"),
    DEPTH(32, "levels of JSON nesting"),
    TENSORS(1_000_000, "tensors"),
    DIMENSIONS(Layout.MAX_RANK, "dimensions"),
    NAME_LENGTH(4096, "characters in a name"),
    TEXT_LENGTH(8_000_000, "characters in one JSON string"),
    METADATA_ENTRIES(100_000, "metadata entries"),
    SHARDS(10_000, "shards");

    private final int max;
    private final String unit;

    Limit(int max, String unit) {
        this.max = max;
        this.unit = unit;
    }

    public int max() {
        return max;
    }

    void check(long count) {
        if (count > max) {
            throw exceeded();
        }
    }

    Malformed exceeded() {
        return new Malformed("it is past the " + this);
    }

    @Override
    public String toString() {
        return String.format(Locale.ROOT, "limit of %,d %s", max, unit);
    }
}
