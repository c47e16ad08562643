package dev.hotbay.model;

import dev.hotbay.core.HotbayException;

/** A file is no model that can be served, or the engine failed in a run. */
public final class ModelException extends HotbayException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes one.
     *
     * @param message what failed, and what to try
     */
    public ModelException(String message) {
        super(message);
    }

    /**
     * Makes one with the code that the engine's library reported.
     *
     * @param message the operation, the library's own words, and what to try
     * @param code the library's code
     */
    public ModelException(String message, int code) {
        super(message, code);
    }

    /**
     * Makes one with a cause, whose code it takes over.
     *
     * @param message what failed, and what to try
     * @param cause the failure beneath
     */
    public ModelException(String message, Throwable cause) {
        super(message, cause);
    }
}
