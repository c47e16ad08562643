package dev.hotbay.core;

/** The driver, provider or pool has stopped. What is still held stays valid, and can be closed. */
public final class DriverGoneException extends HotbayException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes one.
     *
     * @param message what failed, and what to try
     */
    public DriverGoneException(String message) {
        super(message);
    }
}
