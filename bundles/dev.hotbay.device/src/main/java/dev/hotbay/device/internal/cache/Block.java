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

    // Its neighbours while it is idle; otherwise itself.
    Block older = this;
    Block newer = this;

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
        int home = stripe;
        Stripes.lock(home);
        boolean kept = giveBackLocked();
        Stripes.unlock(home);
        settle(kept);
    }

    /** The first half of {@link #giveBack()}, under its last user's stripe. */
    public boolean giveBackLocked() {
        return cache.shelveLocked(this);
    }

    /** The second half, with the first's result and without the lock. */
    public void settle(boolean kept) {
        if (kept) {
            cache.trimIfOver();
        } else {
            cache.free(this);
        }
    }
}
