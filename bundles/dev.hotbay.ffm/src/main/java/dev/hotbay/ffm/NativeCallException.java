package dev.hotbay.ffm;

/** One of a list of {@link RecordedCalls} failed. */
public final class NativeCallException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** The symbol that was called. */
    private final String function;

    /** What it returned. */
    private final int code;

    NativeCallException(String function, int code) {
        super(function + " failed with code " + code + ".");
        this.function = function;
        this.code = code;
    }

    /** {@return the symbol that was called} */
    public String function() {
        return function;
    }

    /** {@return what it returned} */
    public int code() {
        return code;
    }
}
