package dev.hotbay.device.internal;

import dev.hotbay.core.Lease;
import java.util.ArrayDeque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds memory that nothing holds but one stream's queued work. Later work on that stream may have it at once, since
 * the stream keeps the order. Counting leases when a block is wanted costs queuing and closing nothing.
 */
final class StreamOrderedReuse {
    private static final int NEWEST_WORK = 64;

    private StreamOrderedReuse() {}

    static @Nullable BufferHandle find(WorkQueue queue, DeviceView view, long bytes) {
        Found found = queue.inspect((inFlight, backlog) -> search(inFlight, backlog, view.scope, bytes));
        return found == null
                ? null
                : new BufferHandle(view, found.allocation, found.lease, found.allocation.address, bytes, false);
    }

    private static @Nullable Found search(
            ArrayDeque<Work> inFlight, ArrayDeque<Work> backlog, OwnerScope scope, long bytes) {
        if (inFlight.isEmpty() && backlog.isEmpty()) {
            return null;
        }
        List<Work> newestFirst = Stream.concat(backlog.reversed().stream(), inFlight.reversed().stream())
                // A callback that has yet to run could still take a hold of its own.
                .filter(work -> work.issued || work.sort == Work.Sort.DRIVER)
                .limit(NEWEST_WORK)
                .toList();
        IdentityHashMap<Allocation, Integer> holdsSeen = new IdentityHashMap<>();
        for (Work work : newestFirst) {
            Holds holds = work.holds;
            for (int index = 0; index < holds.named.length; index++) {
                if (holds.named[index] instanceof MemoryHandle memory
                        && memory.allocation.canStandIn(scope, bytes)
                        && holdsSeen.merge(memory.allocation, 1, Integer::sum) == holds.leases[index].holders()) {
                    memory.allocation.readyAfter = newestFirst.stream()
                            .filter(user -> user.holds.touches(memory.allocation))
                            .findFirst()
                            .orElse(work);
                    return new Found(memory.allocation, holds.leases[index].share());
                }
            }
        }
        return null;
    }

    private record Found(Allocation allocation, Lease lease) {}
}
