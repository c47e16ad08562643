package dev.hotbay.collective.shm.internal;

import dev.hotbay.collective.spi.HostTransport.SharedMemory;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** The shared allocations that are mapped in this rank. Each holds one buffer for every rank, side by side. */
final class SharedAllocations {
    private static final int PAGE = 4096;

    /** This rank's buffer of each allocation, by the allocation's number. Both fields are the handle's. */
    private final List<Map.Entry<Integer, MemorySegment>> mapped;

    private final AtomicInteger count;
    private final int rank;

    SharedAllocations(List<Map.Entry<Integer, MemorySegment>> mapped, AtomicInteger count, int rank) {
        this.mapped = mapped;
        this.count = count;
        this.rank = rank;
    }

    /** The distance between two ranks' buffers. */
    static long stride(long bytes) {
        return Math.multiplyExact(Math.ceilDiv(bytes, PAGE), PAGE);
    }

    /** Adds a new allocation. Its release is the JDK's own object, so it does not keep this bundle loaded. */
    SharedMemory add(FileSharing.Mapping mapping, long bytes) {
        MemorySegment own = mapping.memory().asSlice(rank * stride(bytes), bytes);
        mapped.removeIf(allocation -> !allocation.getValue().scope().isAlive());
        mapped.add(Map.entry(count.incrementAndGet(), own));
        return new SharedMemory(own.address(), mapping.arena());
    }

    /** The same on every rank, unlike whether any is still mapped. */
    boolean everAllocated() {
        return count.get() > 0;
    }

    /** The index of the allocation whose buffer for this rank holds a range, or -1. A hold on the range keeps it mapped. */
    int holding(long address, long bytes) {
        for (int i = 0; i < mapped.size(); i++) {
            MemorySegment own = mapped.get(i).getValue();
            if (address >= own.address()
                    && address + bytes <= own.address() + own.byteSize()
                    && own.scope().isAlive()) {
                return i;
            }
        }
        return -1;
    }

    /** What all ranks know that allocation by, from 1. */
    int number(int index) {
        return mapped.get(index).getKey();
    }

    /** Where that allocation starts in this rank. */
    long base(int index) {
        MemorySegment own = mapped.get(index).getValue();
        return own.address() - rank * stride(own.byteSize());
    }
}
