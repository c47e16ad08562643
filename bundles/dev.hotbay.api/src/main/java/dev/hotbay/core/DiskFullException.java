package dev.hotbay.core;

/** A write found no room on the file system, or in the user's disk quota. */
public final class DiskFullException extends HotbayException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes one.
     *
     * @param message what failed, and what to try
     */
    public DiskFullException(String message) {
        super(message);
    }

    /**
     * Makes one with the code that was reported.
     *
     * @param message the operation, the code and its name, and what to try
     * @param code the vendor's code, or errno
     */
    public DiskFullException(String message, int code) {
        super(message, code);
    }

    /**
     * Makes one with a cause, whose code it takes over.
     *
     * @param message what failed, and what to try
     * @param cause the failure beneath
     */
    public DiskFullException(String message, Throwable cause) {
        super(message, cause);
    }
}
