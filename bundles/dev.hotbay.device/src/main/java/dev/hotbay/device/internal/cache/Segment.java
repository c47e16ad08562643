package dev.hotbay.device.internal.cache;

import dev.hotbay.device.spi.Owned;
import org.jspecify.annotations.Nullable;

/** One allocation of the driver's, which its blocks tile. It is idle while none of them is in use. */
final class Segment {
    final Owned memory;
    final long size;
    final SizeClass sizeClass;

    int blocksInUse;

    /** Who has borrowed it, and then guards it and its blocks. Only an idle segment is lent. */
    volatile @Nullable Arena arena;

    /** Its one block, while it is idle. */
    @Nullable
    Block whole;

    /** What its last merge left over, for its next split. */
    @Nullable
    Block spare;

    /** The pool's clock when it fell idle. */
    long idleSince;

    /** It is to go back to the driver, unless it is needed again first. */
    boolean condemned;

    // Its neighbours among the idle segments.
    @Nullable
    Segment staler;

    @Nullable
    Segment fresher;

    Segment(Owned memory, long size, SizeClass sizeClass) {
        this.memory = memory;
        this.size = size;
        this.sizeClass = sizeClass;
    }
}
