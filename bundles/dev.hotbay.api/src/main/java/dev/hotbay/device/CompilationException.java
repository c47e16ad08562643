package dev.hotbay.device;

import dev.hotbay.core.HotbayException;

/**
 * A vendor's compiler refused the source of a module, or its options. The message ends with the compiler's log.
 *
 * @since 1.1
 */
public final class CompilationException extends HotbayException {
    private static final long serialVersionUID = 1L;

    /** What the compiler wrote. */
    private final String log;

    /**
     * Makes one.
     *
     * @param message the operation, the code and its name, and what to try
     * @param code the vendor's code
     * @param log what the compiler wrote
     */
    public CompilationException(String message, int code, String log) {
        super(log.isBlank() ? message : message + "\n" + log.strip(), code);
        this.log = log;
    }

    /** {@return what the compiler wrote} */
    public String log() {
        return log;
    }
}
