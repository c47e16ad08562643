package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;

/** The stream on which a DLPack consumer uses an export. */
public interface ConsumerStream extends Leasable {
    /** Equal for all wrappers of one vendor stream. */
    Object identity();

    /** Marks the end of what is queued there now, and shares the leases until then. It works on a closed wrapper too. */
    Prerequisite mark(Lease... held);
}
