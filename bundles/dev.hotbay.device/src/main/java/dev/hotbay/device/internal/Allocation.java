package dev.hotbay.device.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.internal.cache.Block;
import dev.hotbay.device.internal.cache.CachingAllocator;
import dev.hotbay.device.internal.cache.Stripes;
import dev.hotbay.dlpack.DlDevice;
import org.jspecify.annotations.Nullable;

/** The bytes behind a buffer and all its views. Running it is the release action of the lease that they share. */
abstract sealed class Allocation implements Runnable {
    private static final ScopedValue<Boolean> EXPLICIT_CLOSE = ScopedValue.newInstance();
    /** Far above any memory, and far enough below 2^63 that sums of sizes cannot overflow. */
    private static final long LARGEST = 1L << 55;

    final DeviceCore device;
    final MemoryKind kind;
    final long address;
    final long bytes;

    /** A DLPack consumer has seen it, and may have used it on streams that we know nothing of. */
    volatile boolean exported;
    /** Work of an earlier owner that may still be running, where a stream has reused it. */
    volatile @Nullable Work readyAfter;

    private Allocation(DeviceCore device, MemoryKind kind, long address, long bytes) {
        this.device = device;
        this.kind = kind;
        this.address = address;
        this.bytes = bytes;
    }

    /** Takes a block from a cache, charged to a scope unless it is for Hotbay's own brief use. */
    static Allocation cached(DeviceCore device, CachingAllocator cache, @Nullable OwnerScope scope, long bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException("Cannot allocate " + bytes + " bytes: a size is never negative.");
        }
        if (bytes > LARGEST) {
            throw new MemoryExhaustedException("Cannot allocate " + bytes + " bytes: no machine has that much.");
        }
        device.context.checkReady();
        int stripe = Stripes.current();
        Block block = scope == null || bytes == 0 ? null : takeAtOnce(device, cache, scope, stripe, bytes);
        if (block == null) {
            block = takeStepByStep(device, cache, scope, stripe, bytes);
        }
        MemoryKind kind =
                cache != device.memory ? MemoryKind.PINNED : device.host ? MemoryKind.HOST : MemoryKind.DEVICE;
        return new Cached(device, kind, block, bytes, scope, stripe);
    }

    /** The usual case, which keeps all the books under one lock. */
    private static @Nullable Block takeAtOnce(
            DeviceCore device, CachingAllocator cache, OwnerScope scope, int stripe, long bytes) {
        Stripes.lock(stripe);
        try {
            Block block = scope.ledger.hasCreditLocked(stripe, bytes, 0) ? cache.tryTakeLocked(stripe, bytes) : null;
            if (block != null) {
                scope.ledger.addLocked(stripe, bytes, 0);
                device.references.addLocked(stripe, 1);
            }
            return block;
        } finally {
            Stripes.unlock(stripe);
        }
    }

    private static @Nullable Block takeStepByStep(
            DeviceCore device, CachingAllocator cache, @Nullable OwnerScope scope, int stripe, long bytes) {
        if (scope != null) {
            scope.charge(stripe, bytes);
        }
        try {
            Block block = bytes == 0 ? null : cache.take(stripe, bytes);
            device.references.add(1);
            return block;
        } catch (RuntimeException | Error e) {
            if (scope != null) {
                scope.refund(stripe, bytes);
            }
            throw e;
        }
    }

    DlDevice dlpackDevice() {
        return switch (kind) {
            case DEVICE -> device.info.memory();
            case PINNED -> device.info.pinnedMemory();
            case HOST -> new DlDevice(DlDevice.CPU, 0);
        };
    }

    /** Closes a lease on behalf of a caller who asked for just that. */
    void closeExplicitly(Lease lease) {
        lease.close();
    }

    /** The allocation that these bytes belong to, which for a registration is another. */
    Allocation root() {
        return this;
    }

    void chargeTo(OwnerScope scope) {}

    /** Whether a stream may hand it out again as new memory of that scope and size. */
    boolean canStandIn(OwnerScope scope, long size) {
        return false;
    }

    /** A block of ours. */
    private static final class Cached extends Allocation {
        private final @Nullable Block block;
        private final int stripe;
        private @Nullable OwnerScope scope;

        Cached(
                DeviceCore device,
                MemoryKind kind,
                @Nullable Block block,
                long bytes,
                @Nullable OwnerScope scope,
                int stripe) {
            super(device, kind, block == null ? 0 : block.address(), bytes);
            this.block = block;
            this.scope = scope;
            this.stripe = stripe;
        }

        @Override
        synchronized void chargeTo(OwnerScope next) {
            if (scope != null && scope != next) {
                next.charge(stripe, bytes);
                scope.refund(stripe, bytes);
                scope = next;
            }
        }

        @Override
        boolean canStandIn(OwnerScope owner, long size) {
            return bytes == size && scope == owner && !exported && block != null && block.isFrom(device.memory);
        }

        @Override
        public void run() {
            boolean reusable = !exported || device.host;
            boolean kept;
            Stripes.lock(stripe);
            try {
                if (scope != null) {
                    scope.ledger.removeLocked(stripe, bytes, 0);
                }
                device.references.addLocked(stripe, -1);
                kept = block != null && reusable && block.giveBackLocked();
            } finally {
                Stripes.unlock(stripe);
            }
            if (block != null && reusable) {
                block.settle(kept);
            } else if (block != null) {
                device.reaper.afterSynchronize(block::giveBack);
            }
        }
    }

    /** Memory that something else allocated, with that party's deleter. */
    static final class Foreign extends Allocation {
        private final DlDevice origin;
        private final Runnable deleter;

        Foreign(
                DeviceCore device,
                MemoryKind kind,
                long address,
                long bytes,
                @Nullable DlDevice origin,
                Runnable deleter) {
            super(device, kind, address, bytes);
            this.origin = origin != null ? origin : super.dlpackDevice();
            this.deleter = deleter;
            device.references.add(1);
        }

        @Override
        DlDevice dlpackDevice() {
            return origin;
        }

        @Override
        void closeExplicitly(Lease lease) {
            ScopedValue.where(EXPLICIT_CLOSE, true).run(lease::close);
        }

        /** A deleter may take its own locks, such as Python's, so it never borrows a thread that did not ask. */
        @Override
        public void run() {
            device.references.add(-1);
            boolean now = EXPLICIT_CLOSE.isBound();
            if (kind != MemoryKind.HOST) {
                device.reaper.foreign(deleter, now);
            } else if (now) {
                Reaper.runLogged(deleter);
            } else {
                device.runtime.background.execute(() -> Reaper.runLogged(deleter));
            }
        }
    }

    /** Host memory that is page-locked for a while. */
    static final class Registered extends Allocation {
        private final Allocation root;
        private final Runnable unregister;

        Registered(DeviceCore device, MemoryHandle memory, Runnable unregister) {
            super(device, MemoryKind.PINNED, memory.address, memory.byteSize);
            this.root = memory.allocation;
            this.unregister = unregister;
            device.references.add(1);
        }

        @Override
        Allocation root() {
            return root;
        }

        @Override
        public void run() {
            device.references.add(-1);
            if (exported) {
                device.reaper.afterSynchronize(unregister);
            } else {
                device.reaper.later(unregister);
            }
        }
    }
}
