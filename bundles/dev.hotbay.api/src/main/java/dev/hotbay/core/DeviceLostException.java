package dev.hotbay.core;

/** The device had a fault that it cannot recover from. It refuses work; everything on it can be closed. */
public final class DeviceLostException extends HotbayException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes one.
     *
     * @param message what failed, and what to try
     */
    public DeviceLostException(String message) {
        super(message);
    }

    /**
     * Makes one with the code that was reported.
     *
     * @param message the operation, the code and its name, and what to try
     * @param code the vendor's code, or errno
     */
    public DeviceLostException(String message, int code) {
        super(message, code);
    }

    /**
     * Makes one with a cause, whose code it takes over.
     *
     * @param message what failed, and what to try
     * @param cause the failure beneath
     */
    public DeviceLostException(String message, Throwable cause) {
        super(message, cause);
    }
}
