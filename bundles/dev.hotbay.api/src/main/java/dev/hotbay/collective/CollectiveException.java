package dev.hotbay.collective;

import dev.hotbay.core.HotbayException;
import java.util.OptionalInt;

/** A communicator could not be formed, or cannot go on: a rank died, ranks disagreed, or the transport failed. */
public final class CollectiveException extends HotbayException {
    private static final long serialVersionUID = 1L;
    private static final int NO_RANK = -1;

    /** The rank that is gone, if any. */
    private final int rank;

    /**
     * A failure of Hotbay's own finding.
     *
     * @param message what failed, and the remedy
     */
    public CollectiveException(String message) {
        this(NO_RANK, message);
    }

    /**
     * A failure that a library or the system reported.
     *
     * @param message the call, its code and the code's name, and the remedy
     * @param code the vendor's code or errno
     */
    public CollectiveException(String message, int code) {
        super(message, code);
        this.rank = NO_RANK;
    }

    /**
     * A failure with a cause, whose code and lost rank it takes over.
     *
     * @param message what failed, and the remedy
     * @param cause the failure beneath
     */
    public CollectiveException(String message, Throwable cause) {
        super(message, cause);
        this.rank = cause instanceof CollectiveException collective ? collective.rank : NO_RANK;
    }

    private CollectiveException(int rank, String message) {
        super(message);
        this.rank = rank;
    }

    /**
     * A failure caused by a rank that died or left.
     *
     * @param rank the rank that is gone
     * @param message what failed, and the remedy
     * @return the exception
     */
    public static CollectiveException lostRank(int rank, String message) {
        return new CollectiveException(rank, message);
    }

    /** {@return the rank that died or left, where that is the cause and the transport can tell} */
    public OptionalInt lostRank() {
        return rank == NO_RANK ? OptionalInt.empty() : OptionalInt.of(rank);
    }
}
