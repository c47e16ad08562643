package dev.hotbay.device.internal.cache;

import org.jspecify.annotations.Nullable;

/**
 * A range of a segment. It is <em>free</em> in its pool's lists, <em>active</em> with one owner, or <em>set aside</em>:
 * counted as cached, but not to be reused yet. What guards its segment guards it.
 */
public final class Block {
    final Segment segment;
    long address;

    /** With any padding. */
    long extent;

    boolean free;

    /** What the figures count for it while it is active, else 0. */
    long counted;

    long requested;

    /** Who may give it back. That makes a second try harmless, after an error has cut the first one short. */
    @Nullable
    Object owner;

    // The addresses between which it may hold an isolated scope's bytes. The range is empty if they are out of order.
    long secretFrom = Long.MAX_VALUE;
    long secretTo = Long.MIN_VALUE;

    // Its neighbours in the segment.
    @Nullable
    Block below;

    @Nullable
    Block above;

    // Its neighbours in a free list.
    @Nullable
    Block previous;

    @Nullable
    Block next;

    Block(Segment segment, long address, long extent) {
        this.segment = segment;
        this.address = address;
        this.extent = extent;
    }

    public long address() {
        return address;
    }

    void markSecret() {
        secretFrom = address;
        secretTo = address + extent;
    }

    /** For its owner: passes it on without going through the pool. */
    public void passTo(Object successor) {
        owner = successor;
    }
}
