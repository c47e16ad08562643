package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.internal.cache.Block;
import dev.hotbay.device.internal.cache.CachingAllocator;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.scope.OwnerScope;
import dev.hotbay.device.internal.scope.Reclaim;
import java.lang.invoke.VarHandle;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** A block from one of Hotbay's caches, and the charge for it. Its monitor guards both. */
public final class CachedAllocation extends ChargedAllocation {
    /** Far above any memory, and far enough below 2^63 that sums of sizes cannot overflow. */
    private static final long LARGEST = 1L << 55;

    private final CachingAllocator cache;
    private long address;
    private @Nullable Block block;

    /** Its cache counts a block as a reference to the context. One with no bytes has to count itself. */
    private boolean counted;

    /** Where a stream has reused the block: the earlier allocation's hold on this one, and this one's on the next. */
    private @Nullable Lease heldByPredecessor;

    private @Nullable Lease successor;

    private CachedAllocation(VendorContext context, CachingAllocator cache, long bytes, @Nullable OwnerScope scope) {
        super(context, cache.kind(), bytes, scope);
        this.cache = cache;
    }

    /** Takes a block that has no handle, charged to a scope unless it is for Hotbay's own brief use. */
    public static Allocation take(
            VendorContext context, CachingAllocator cache, @Nullable OwnerScope scope, long bytes) {
        CachedAllocation allocation = empty(context, cache, scope, bytes);
        try {
            allocation.acquire(scope);
            return allocation;
        } catch (RuntimeException | Error e) {
            allocation.release();
            throw e;
        }
    }

    /** Takes a block for a new handle. That is made first, so its scope can undo whatever an error leaves half done. */
    public static <T extends MemoryHandle> T take(
            MemoryOwner owner, CachingAllocator cache, long bytes, BiFunction<MemoryOwner, Allocation, T> firstHandle) {
        CachedAllocation allocation = empty(owner.memory().context(), cache, owner.scope(), bytes);
        T handle = firstHandle.apply(owner, allocation);
        try {
            allocation.acquireOrReclaim(owner.scope());
            VarHandle.fullFence(); // Either a scope that closes meanwhile sees the block, or this sees it close.
            if (!handle.isOpen()) {
                owner.scope().checkOpen();
            }
            return handle;
        } catch (RuntimeException | Error e) {
            allocation.release();
            handle.close();
            throw e;
        }
    }

    private static CachedAllocation empty(
            VendorContext context, CachingAllocator cache, @Nullable OwnerScope scope, long bytes) {
        checkSize(bytes);
        context.checkReady();
        return new CachedAllocation(context, cache, bytes, scope);
    }

    static void checkSize(long bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException("Cannot allocate " + bytes + " bytes: a size is never negative.");
        }
        if (bytes > LARGEST) {
            throw new MemoryExhaustedException("Cannot allocate " + bytes + " bytes: no machine has that much.");
        }
    }

    @Override
    public long address() {
        return address;
    }

    @Override
    public synchronized @Nullable Allocation passOn(OwnerScope scope, long size, Prerequisite last) {
        if (block == null || size != bytes() || payer != scope || kind() == MemoryKind.PINNED || !isPrivate()) {
            return null;
        }
        CachedAllocation next = new CachedAllocation(context(), cache, size, scope);
        next.setEarlierOwnersWork(last);
        successor = next.firstLease().share();
        next.heldByPredecessor = successor;
        next.address = address;
        next.block = block;
        next.payer = payer;
        block.passTo(next);
        block = null;
        payer = null;
        return next;
    }

    @Override
    public int inheritedHolders() {
        Lease inherited = heldByPredecessor;
        return inherited != null && inherited.isOpen() ? 1 : 0;
    }

    @Override
    protected void release() {
        Lease next;
        synchronized (this) {
            if (block != null) {
                giveBack(block);
                block = null;
            }
            refund();
            if (counted) {
                context().references().decrement();
                counted = false;
            }
            next = successor;
            successor = null;
        }
        if (next != null) {
            next.close();
        }
    }

    private void acquireOrReclaim(OwnerScope scope) {
        for (Reclaim reclaim = null; ; ) {
            try {
                acquire(scope);
                return;
            } catch (QuotaExceededException | MemoryExhaustedException e) {
                release();
                reclaim = reclaim != null ? reclaim : new Reclaim();
                if (!(e instanceof QuotaExceededException
                        ? scope.relieveQuota(reclaim, bytes())
                        : relieveDevice(scope, reclaim))) {
                    throw e;
                }
            }
        }
    }

    /** Nothing on the device stands in the way of pinned memory, or of more than the device has. */
    private boolean relieveDevice(OwnerScope scope, Reclaim reclaim) {
        return kind() != MemoryKind.PINNED
                && bytes() <= context().info().totalMemory()
                && scope.relieveDevice(reclaim, bytes(), context().id(), cache.activeBytes());
    }

    private void acquire(@Nullable OwnerScope scope) {
        AllocationEvent event = new AllocationEvent();
        event.begin();
        if (scope != null) {
            scope.charge(bytes());
            payer = scope;
        }
        if (bytes() > 0) {
            Block taken = cache.take(bytes(), this, isSecret());
            address = taken.address();
            block = taken;
        } else {
            context().references().increment();
            counted = true;
        }
        if (scope != null) {
            scope.notePeak();
            event.report(this, scope);
        }
    }

    private void giveBack(Block mine) {
        if (isSeenByUnknownStreams() && !context().isHost()) {
            cache.quarantine(mine, this, isSecret());
        } else {
            cache.giveBack(mine, this, isSecret());
        }
    }
}
