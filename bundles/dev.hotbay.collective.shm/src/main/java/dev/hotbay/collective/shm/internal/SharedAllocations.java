package dev.hotbay.collective.shm.internal;

import dev.hotbay.collective.spi.HostTransport.SharedMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The shared allocations that are mapped in this rank. Each holds one buffer for every rank, side by side. */
final class SharedAllocations {
    private static final int PAGE = 4096;

    private final List<Region> mapped = new ArrayList<>();
    private int count;

    /** The distance between two ranks' buffers. */
    static long stride(long bytes) {
        return Math.multiplyExact(Math.ceilDiv(bytes, PAGE), PAGE);
    }

    /** Adds a new allocation. Its release is the JDK's own object, so it does not keep this bundle loaded. */
    SharedMemory add(FileSharing.Mapping mapping, int rank, long bytes) {
        int number = ++count;
        Arena arena = mapping.arena();
        long base = mapping.address();
        long own = base + rank * stride(bytes);
        mapped.removeIf(region -> !region.scope().isAlive());
        mapped.add(new Region(number, base, own, bytes, arena.scope()));
        return new SharedMemory(own, arena);
    }

    /** The same on every rank, unlike whether any is still mapped. */
    boolean everAllocated() {
        return count > 0;
    }

    /** The allocation whose buffer for this rank holds a range. The caller's hold on that range keeps it mapped. */
    @Nullable
    Region holding(long address, long bytes) {
        for (int i = 0; i < mapped.size(); i++) {
            Region region = mapped.get(i);
            if (address >= region.own()
                    && address + bytes <= region.own() + region.bytes()
                    && region.scope().isAlive()) {
                return region;
            }
        }
        return null;
    }

    record Region(int number, long base, long own, long bytes, MemorySegment.Scope scope) {}
}
