package dev.hotbay.core;

import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * A failure of a device, a file, a peer or a vendor library. The message names the operation and the remedy.
 *
 * <p>A caller's own mistakes throw the JDK's exceptions instead: {@link IllegalStateException} for use after close,
 * {@link IndexOutOfBoundsException} for a bad range, and {@link IllegalArgumentException} for memory of the wrong
 * device or a write to read-only memory.
 */
public class HotbayException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** The vendor's code, where there is one. */
    private final @Nullable Integer code;

    /**
     * A failure that Hotbay found itself.
     *
     * @param message what failed, and what to try
     */
    public HotbayException(String message) {
        this(message, null);
    }

    /**
     * A failure with a cause, whose code it takes over.
     *
     * @param message what failed, and what to try
     * @param cause the failure beneath
     */
    public HotbayException(String message, @Nullable Throwable cause) {
        super(message, cause);
        this.code = cause instanceof HotbayException hotbay ? hotbay.code : null;
    }

    /**
     * A failure that a vendor library or the operating system reported.
     *
     * @param message the operation, the code and its name, and what to try
     * @param code the vendor's code, or errno
     */
    public HotbayException(String message, int code) {
        super(message);
        this.code = code;
    }

    /** {@return the vendor's code or errno, where there is one} */
    public OptionalInt code() {
        return code == null ? OptionalInt.empty() : OptionalInt.of(code);
    }
}
