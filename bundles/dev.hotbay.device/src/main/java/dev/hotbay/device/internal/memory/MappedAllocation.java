package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.SharedMemory.Handle;
import dev.hotbay.device.internal.cache.Quarantine;
import dev.hotbay.device.internal.scope.OwnerScope;
import dev.hotbay.device.spi.Owned;
import org.jspecify.annotations.Nullable;

/**
 * One mapping of exportable memory: the read-only one that holders have, which is charged, or the writable one through
 * which its maker fills it.
 */
final class MappedAllocation extends ChargedAllocation {
    private final Quarantine quarantine;
    private final Lease once = Lease.of(this::unmap);
    private @Nullable Owned mapping;
    private @Nullable Handle handle;

    MappedAllocation(MemoryOwner owner, long bytes) {
        super(
                owner.memory().context(),
                owner.memory().context().isHost() ? MemoryKind.HOST : MemoryKind.DEVICE,
                bytes,
                owner.scope());
        quarantine = owner.memory().quarantine();
        context().references().increment();
    }

    void charge(OwnerScope scope) {
        scope.chargeAfterReclaiming(bytes());
        synchronized (this) {
            payer = scope;
        }
    }

    /**
     * Takes a mapping over, before any buffer is made.
     *
     * @param handle null for the writable one
     */
    void setMapping(Owned mapping, @Nullable Handle handle) {
        this.mapping = mapping;
        this.handle = handle;
    }

    @Nullable
    Handle handle() {
        return handle;
    }

    @Override
    public long address() {
        return mapping == null ? 0 : mapping.handle();
    }

    @Override
    boolean isWritable() {
        return handle == null;
    }

    @Override
    protected void release() {
        once.close();
    }

    private void unmap() {
        synchronized (this) {
            refund();
        }
        context().references().decrement();
        if (mapping == null) {
            return;
        }
        Runnable free = mapping.release();
        if (isSeenByUnknownStreams() && !context().isHost()) {
            quarantine.add(() -> context().reaper().free(free));
        } else {
            context().reaper().free(free);
        }
    }
}
