package dev.hotbay.storage.internal.posix;

import java.util.Locale;

/** Whether bytes come from the file or go to it. */
public enum Direction {
    READ,
    WRITE;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
