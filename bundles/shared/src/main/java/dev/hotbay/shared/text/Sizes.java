package dev.hotbay.shared.text;

import java.util.Locale;

/** Writes sizes for people to read. */
public final class Sizes {
    private static final String PREFIXES = "KMGTPE";

    private Sizes() {}

    /** Returns a size such as {@code 12 B} or {@code 1.5 MiB}. */
    public static String format(long bytes) {
        if (bytes < 1024) {
            return bytes + " B";
        }
        int power = (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes)) / 10;
        return String.format(Locale.ROOT, "%.1f %ciB", bytes / Math.pow(1024, power), PREFIXES.charAt(power - 1));
    }
}
