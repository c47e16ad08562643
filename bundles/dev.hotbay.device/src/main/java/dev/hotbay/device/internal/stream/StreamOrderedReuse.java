package dev.hotbay.device.internal.stream;

import dev.hotbay.device.internal.memory.Allocation;
import dev.hotbay.device.internal.scope.OwnerScope;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds memory that nothing holds but one stream's queued work. Later work on that stream may have it at once, since
 * the stream keeps the order. Counting leases when a block is wanted costs queuing and closing nothing.
 */
public final class StreamOrderedReuse {
    /** It looks no further back, so its cost does not grow with the queue. */
    private static final int NEWEST_WORK = 64;

    private StreamOrderedReuse() {}

    /** A new allocation on such a block of that scope and size, or null. */
    public static @Nullable Allocation find(WorkQueue queue, OwnerScope scope, long bytes) {
        @Nullable Allocation[] found = {null};
        Map<Allocation, Users> users = new HashMap<>();
        synchronized (queue) { // No work starts, or lets go of anything, meanwhile.
            for (Work work : queue.newest(NEWEST_WORK)) {
                if (hasFixedHolds(work)) {
                    work.holds.forEachLease((allocation, lease) -> {
                        if (found[0] == null && allocation.bytes() == bytes) {
                            Users seen = users.computeIfAbsent(allocation, _ -> new Users(work));
                            if (++seen.leases == lease.holders() - allocation.inheritedHolders()) {
                                found[0] = allocation.passOn(scope, bytes, seen.newest);
                            }
                        }
                    });
                }
            }
        }
        return found[0];
    }

    /** A callback that has yet to return could still take a hold of its own, and skipped work keeps no order. */
    private static boolean hasFixedHolds(Work work) {
        return work.failure == null
                && (work.state == Work.State.IN_FLIGHT
                        || (work.sort == Work.Sort.DRIVER && work.state != Work.State.ENDING));
    }

    private static final class Users {
        final Work newest;
        int leases;

        Users(Work newest) {
            this.newest = newest;
        }
    }
}
