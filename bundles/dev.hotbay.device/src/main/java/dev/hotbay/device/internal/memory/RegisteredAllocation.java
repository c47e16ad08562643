package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.internal.cache.Quarantine;
import dev.hotbay.device.internal.driver.Waits;
import dev.hotbay.device.spi.HostRegistration;
import org.jspecify.annotations.Nullable;

/** Host memory that is page-locked for a while. */
public final class RegisteredAllocation extends Allocation {
    private final Allocation root;
    private final long address;
    private final Quarantine quarantine;
    private final Lease once = Lease.of(this::unlock);
    private @Nullable Lease held;
    private @Nullable Runnable unregister;

    private RegisteredAllocation(MemoryOwner owner, MemoryHandle host) {
        super(owner.memory().context(), MemoryKind.PINNED, host.byteSize(), owner.scope());
        root = host.allocation();
        address = host.firstByte();
        quarantine = owner.memory().quarantine();
        context().references().increment();
    }

    /** Page-locks memory, and gives a pinned view that holds it. */
    public static Buffer register(MemoryOwner owner, MemoryHandle host) {
        if (host.kind() != MemoryKind.HOST) {
            throw new IllegalArgumentException("Only ordinary host memory can be registered, not a " + host + ".");
        }
        try (Lease ready = host.leaseForHost()) {
            RegisteredAllocation pinned = new RegisteredAllocation(owner, host);
            try {
                pinned.held = ready.share();
                pinned.lock(host.isReadOnly());
                return BufferHandle.of(owner, pinned, host.isReadOnly());
            } catch (RuntimeException | Error e) {
                pinned.release();
                throw e;
            }
        }
    }

    @Override
    public long address() {
        return address;
    }

    @Override
    public Allocation root() {
        return root;
    }

    @Override
    protected void release() {
        once.close();
    }

    private void lock(boolean readOnly) {
        if (root.isSecret()) {
            markSecret();
        }
        if (bytes() == 0) {
            return;
        }
        // Vendors refuse a range whose last registration has yet to be undone.
        if (root.isSeenByUnknownStreams()) {
            quarantine.flush();
        }
        context().reaper().awaitQueued(Waits.VENDOR_CALL);
        unregister = context()
                .create(0, (revision, context) -> {
                    HostRegistration registration = revision.ability(HostRegistration.class);
                    return readOnly
                            ? registration.registerReadOnly(context, address, bytes())
                            : registration.register(context, address, bytes());
                })
                .release();
    }

    private void unlock() {
        context().references().decrement();
        Runnable undo = () -> {
            try (Lease _ = held) {
                if (unregister != null) {
                    unregister.run();
                }
            }
        };
        if (isSecret()) {
            root.markSecret();
        }
        if (isSeenByUnknownStreams() && !context().isHost()) {
            root.markSeenByUnknownStreams();
            quarantine.add(() -> context().reaper().later(undo));
        } else {
            context().reaper().later(undo);
        }
    }
}
