package dev.hotbay.core;

/** A library, a device or an ability is absent from this machine. The message says why. */
public final class UnavailableException extends HotbayException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes one.
     *
     * @param message what failed, and what to try
     */
    public UnavailableException(String message) {
        super(message);
    }

    /**
     * Makes one with the code that was reported.
     *
     * @param message the operation, the code and its name, and what to try
     * @param code the vendor's code, or errno
     */
    public UnavailableException(String message, int code) {
        super(message, code);
    }

    /**
     * Makes one with a cause, whose code it takes over.
     *
     * @param message what failed, and what to try
     * @param cause the failure beneath
     */
    public UnavailableException(String message, Throwable cause) {
        super(message, cause);
    }
}
