package dev.hotbay.core;

/** Out of memory: a device, the host or a capped pool cannot give the bytes, even with its cache emptied. */
public final class MemoryExhaustedException extends HotbayException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes one.
     *
     * @param message what failed, and what to try
     */
    public MemoryExhaustedException(String message) {
        super(message);
    }

    /**
     * Makes one with the code that was reported.
     *
     * @param message the operation, the code and its name, and what to try
     * @param code the vendor's code, or errno
     */
    public MemoryExhaustedException(String message, int code) {
        super(message, code);
    }

    /**
     * Makes one with a cause, whose code it takes over.
     *
     * @param message what failed, and what to try
     * @param cause the failure beneath
     */
    public MemoryExhaustedException(String message, Throwable cause) {
        super(message, cause);
    }
}
