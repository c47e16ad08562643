package dev.hotbay.internal.shell;

/** How a command ended. The order is part of the protocol. */
public enum Outcome {
    DONE,
    /** It threw, or wrote to standard error, which is how Felix's own commands fail. */
    FAILED,
    /** There is no such command, or the text is not Gogo's syntax. */
    MALFORMED,
    /** A quote or a bracket is still open. Nothing has run. */
    INCOMPLETE,
    /** It was {@code exit}. */
    EXIT
}
