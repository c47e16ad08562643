package dev.hotbay.device.internal.cache;

import dev.hotbay.device.spi.Owned;

/** One allocation of the driver's. It is idle in its cache, or has exactly one user. */
public final class Block {
    final CachingAllocator cache;
    final Owned memory;
    final long size;

    long requested;
    /** Its last user's. It returns there, whichever thread lets go of it. */
    int stripe;
    /** How far the cache had grown when it fell idle; the stalest goes first. */
    long idleSince;

    Block(CachingAllocator cache, Owned memory, long size) {
        this.cache = cache;
        this.memory = memory;
        this.size = size;
    }

    public long address() {
        return memory.handle();
    }

    public boolean isFrom(CachingAllocator allocator) {
        return cache == allocator;
    }

    /** Makes it available again. Nothing may still be using it. */
    public void giveBack() {
        cache.giveBack(this);
    }
}
