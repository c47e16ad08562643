package dev.hotbay.core;

/** A waiting thread was interrupted. Its interrupt flag is set, and the work may go on. */
public final class WaitInterruptedException extends HotbayException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes one.
     *
     * @param message what failed, and what to try
     */
    public WaitInterruptedException(String message) {
        super(message);
    }
}
