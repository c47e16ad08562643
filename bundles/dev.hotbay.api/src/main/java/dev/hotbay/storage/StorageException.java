package dev.hotbay.storage;

import dev.hotbay.core.HotbayException;

/** A file could not be opened, read or written. A full disk is a {@link dev.hotbay.core.DiskFullException} instead. */
public final class StorageException extends HotbayException {
    private static final long serialVersionUID = 1L;

    /**
     * Makes one for a fault that has no code, such as a file that ends early.
     *
     * @param message what failed, and what to try
     */
    public StorageException(String message) {
        super(message);
    }

    /**
     * Makes one with the code that was reported.
     *
     * @param message the operation, the code and its name, and what to try
     * @param code the vendor's code, or errno
     */
    public StorageException(String message, int code) {
        super(message, code);
    }

    /**
     * Makes one with a cause, whose code it takes over.
     *
     * @param message what failed, and what to try
     * @param cause the failure beneath
     */
    public StorageException(String message, Throwable cause) {
        super(message, cause);
    }
}
