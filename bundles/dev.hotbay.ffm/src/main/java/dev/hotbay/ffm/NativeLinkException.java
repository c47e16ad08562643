package dev.hotbay.ffm;

/** A library cannot be loaded, or lacks a symbol. */
public final class NativeLinkException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    NativeLinkException(String message) {
        super(message);
    }
}
