package dev.hotbay.core;

/** An allocation would take a scope past its quota. Other scopes are not affected. */
public final class QuotaExceededException extends HotbayException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes one.
     *
     * @param message what failed, and what to try
     */
    public QuotaExceededException(String message) {
        super(message);
    }
}
