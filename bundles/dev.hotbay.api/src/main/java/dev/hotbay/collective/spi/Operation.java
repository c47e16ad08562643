package dev.hotbay.collective.spi;

import java.util.Locale;

/** What a {@link Call} does. "A part" is {@link Call#count()} elements; "all parts" is one for each rank. */
public enum Operation {
    /** Sends a part and receives a part. In place if the addresses are equal. */
    ALL_REDUCE,
    /** Sends a part; the root receives a part. In place if the addresses are equal. */
    REDUCE,
    /** One part, which the root sends and the others receive. The two addresses are always equal. */
    BROADCAST,
    /** Sends a part and receives all parts. In place if it sends this rank's part of the result. */
    ALL_GATHER,
    /** Sends all parts and receives a part. In place if it receives into this rank's part of the input. */
    REDUCE_SCATTER,
    /** Sends a part; the root receives all parts. In place if the root sends its part of the result. */
    GATHER,
    /** The root sends all parts; receives a part. In place if the root receives into its part of the input. */
    SCATTER,
    /** Sends all parts and receives all parts. In place, on a host transport only, if the addresses are equal. */
    ALL_TO_ALL,
    /** Sends a part to the peer. */
    SEND,
    /** Receives a part from the peer. */
    RECEIVE,
    /** Moves nothing. */
    BARRIER;

    /** {@return whether this combines elements, and so has a reduction} */
    public boolean reduces() {
        return this == ALL_REDUCE || this == REDUCE || this == REDUCE_SCATTER;
    }

    /** {@return whether this is a send or a receive} */
    public boolean isPointToPoint() {
        return this == SEND || this == RECEIVE;
    }

    /** {@return the name as messages spell it, such as "all-reduce"} */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
