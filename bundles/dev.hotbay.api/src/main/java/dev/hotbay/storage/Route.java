package dev.hotbay.storage;

import java.util.Locale;

/**
 * The way that bytes went between a file and memory.
 *
 * @param kind which way
 * @param reason why that one, in a few words
 */
public record Route(Kind kind, String reason) {
    @Override
    public String toString() {
        return kind + " (" + reason + ")";
    }

    /** The ways there are, from the best to the worst. A transfer that took several reports the worst. */
    public enum Kind {
        /** To or from memory that the host addresses, or by a vendor's library that does not fall back. */
        DIRECT,

        /** By a vendor's library that may have fallen back to ordinary I/O without saying so. */
        UNKNOWN,

        /** Through pinned host memory. */
        STAGED;

        /** {@return the name in lower case, as reports have it} */
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
