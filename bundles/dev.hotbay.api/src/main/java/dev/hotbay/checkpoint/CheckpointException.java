package dev.hotbay.checkpoint;

import dev.hotbay.core.HotbayException;

/**
 * A checkpoint is missing, truncated, malformed, past a limit or of another format; or weights cannot be shared or
 * attached under a name. The message names the file, or the name.
 */
public final class CheckpointException extends HotbayException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes one.
     *
     * @param message the file, its fault, and what to try
     */
    public CheckpointException(String message) {
        super(message);
    }

    /**
     * Makes one with a cause, whose code it takes over.
     *
     * @param message the file, its fault, and what to try
     * @param cause the failure beneath
     */
    public CheckpointException(String message, Throwable cause) {
        super(message, cause);
    }
}
