package dev.hotbay.dlpack;

/** A tensor could not be exchanged. */
public final class DlpackException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /**
     * Creates the exception.
     *
     * @param message what was refused, and the remedy
     */
    public DlpackException(String message) {
        super(message);
    }

    /**
     * Creates the exception with its cause.
     *
     * @param message what was refused, and the remedy
     * @param cause what led to the refusal
     */
    public DlpackException(String message, Throwable cause) {
        super(message, cause);
    }
}
