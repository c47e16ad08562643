package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.internal.driver.Reaper;
import dev.hotbay.dlpack.DlDevice;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Memory that something else allocated, with that party's deleter. */
final class ForeignAllocation extends Allocation {
    /** Whether the thread is in an explicit close. Binding a scoped value would make objects for each import. */
    private static final ThreadLocal<boolean[]> EXPLICIT_CLOSE = ThreadLocal.withInitial(() -> new boolean[1]);

    private final long address;
    private final DlDevice origin;
    private final BooleanSupplier writable;
    private final Runnable deleter;
    private final Lease once = Lease.of(this::delete);

    ForeignAllocation(
            MemoryOwner owner,
            MemoryKind kind,
            long address,
            long bytes,
            @Nullable DlDevice origin,
            BooleanSupplier writable,
            Runnable deleter) {
        super(owner.memory().context(), kind, bytes, owner.scope());
        this.address = address;
        this.origin = origin != null ? origin : super.dlpackDevice();
        this.writable = writable;
        this.deleter = deleter;
        context().references().increment();
    }

    @Override
    public long address() {
        return address;
    }

    @Override
    protected void release() {
        once.close();
    }

    @Override
    boolean isWritable() {
        return writable.getAsBoolean();
    }

    @Override
    DlDevice dlpackDevice() {
        return origin;
    }

    @Override
    void closeExplicitly(Runnable step) {
        boolean[] explicit = EXPLICIT_CLOSE.get();
        boolean outer = explicit[0];
        explicit[0] = true;
        try {
            step.run();
        } finally {
            explicit[0] = outer;
        }
    }

    /** A deleter may take its own locks, such as Python's, so it never borrows a thread that did not ask. */
    private void delete() {
        context().references().decrement();
        boolean now = EXPLICIT_CLOSE.get()[0];
        if (kind() != MemoryKind.HOST) {
            context().reaper().foreign(deleter, now);
        } else if (now) {
            Reaper.runLogged(deleter);
        } else {
            context().threads().workers().execute(() -> Reaper.runLogged(deleter));
        }
    }
}
