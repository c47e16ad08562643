package dev.hotbay.core;

/** A wait ran out of time. The work may go on, and its memory stays held until it ends. */
public final class WaitTimeoutException extends HotbayException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes one.
     *
     * @param message what failed, and what to try
     */
    public WaitTimeoutException(String message) {
        super(message);
    }

    /**
     * Makes one with a cause, whose code it takes over.
     *
     * @param message what failed, and what to try
     * @param cause the failure beneath
     */
    public WaitTimeoutException(String message, Throwable cause) {
        super(message, cause);
    }
}
