package dev.hotbay.python;

import dev.hotbay.core.HotbayException;

/** Python code raised an exception. The message is its traceback, as Python prints it. */
public final class PythonException extends HotbayException {
    private static final long serialVersionUID = 1L;

    /** The name of the exception's class. */
    private final String type;

    /**
     * Makes one.
     *
     * @param type the name of the exception's class
     * @param traceback the frames, and the exception's own message
     */
    public PythonException(String type, String traceback) {
        super(traceback);
        this.type = type;
    }

    /** {@return the name of the exception's class, such as {@code ValueError}} */
    public String type() {
        return type;
    }
}
