package dev.hotbay.device.internal.memory;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.SharedMemory;
import dev.hotbay.device.internal.cache.CachingAllocator;
import dev.hotbay.device.internal.driver.Revision;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.scope.Reclaim;
import dev.hotbay.device.spi.ExportableMemory;
import dev.hotbay.device.spi.ExportableMemory.Mapping;
import dev.hotbay.device.spi.Owned;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

/**
 * A device's shared memory, as one scope sees it. The maker writes through one mapping and keeps another, read-only one,
 * so no page changes its protection under a view that the writer has kept.
 */
public final class SharedBuffers implements SharedMemory {
    private final MemoryOwner owner;
    private final VendorContext context;

    public SharedBuffers(MemoryOwner owner) {
        this.owner = owner;
        context = owner.memory().context();
    }

    @Override
    public Buffer create(long bytes, Consumer<Buffer> writer) {
        CachedAllocation.checkSize(bytes);
        return charged(bytes, shared -> {
            Mapping made = createInRoom(Math.max(1, bytes));
            try (Buffer whole = writable(made)) {
                if (!context.isHost()) {
                    whole.fill((byte) 0); // Other processes can read the padding too.
                }
                // Before the writer, so that a refusal does not waste its work.
                attach(shared, new Handle(UUID.randomUUID(), made.descriptor(), bytes, made.bytes()));
                try (Buffer target = whole.slice(0, bytes)) {
                    writer.accept(target);
                }
            }
        });
    }

    @Override
    public Optional<Handle> handleOf(Buffer buffer) {
        MemoryHandle memory = MemoryHandle.of(buffer);
        memory.checkOpen();
        return memory.allocation() instanceof MappedAllocation mapped && mapped.context() == context
                ? Optional.ofNullable(mapped.handle())
                : Optional.empty();
    }

    @Override
    public Buffer attach(Handle handle) {
        if (handle.bytes() < 0 || handle.mappedBytes() < Math.max(1, handle.bytes())) {
            throw new IllegalArgumentException("Cannot attach %d bytes of a mapping of %d. Pass what handleOf gave."
                    .formatted(handle.bytes(), handle.mappedBytes()));
        }
        CachedAllocation.checkSize(handle.mappedBytes());
        return charged(handle.bytes(), shared -> attach(shared, handle));
    }

    private Buffer charged(long bytes, Consumer<MappedAllocation> map) {
        context.checkReady();
        owner.scope().checkOpen();
        AllocationEvent event = new AllocationEvent();
        event.begin();
        MappedAllocation shared = new MappedAllocation(owner, bytes);
        try {
            shared.charge(owner.scope());
            map.accept(shared);
            owner.scope().notePeak();
            event.report(shared, owner.scope());
        } catch (RuntimeException | Error e) {
            shared.release();
            throw e;
        }
        return BufferHandle.of(owner, shared, true);
    }

    private Mapping createInRoom(long bytes) {
        VendorContext.Query<Mapping> create =
                (revision, handle) -> ability(revision).createExportable(handle, bytes);
        Reclaim reclaim = new Reclaim();
        for (boolean first = true; ; first = false) {
            try {
                return map(0, create);
            } catch (MemoryExhaustedException e) {
                // The cache's idle segments go first, and then what applications can give back.
                if (bytes > context.info().totalMemory()
                        || !(first
                                || owner.scope()
                                        .relieveDevice(reclaim, bytes, context.id(), context.outstandingBytes()))) {
                    throw e;
                }
                owner.memory().caches().forEach(CachingAllocator::emptyCache);
            }
        }
    }

    private Buffer writable(Mapping made) {
        MappedAllocation allocation = new MappedAllocation(owner, made.bytes());
        allocation.setMapping(made.memory(), null);
        return BufferHandle.of(owner, allocation, false);
    }

    private void attach(MappedAllocation shared, Handle from) {
        Mapping own = map(
                from.mappedBytes(),
                (revision, handle) -> ability(revision).importReadOnly(handle, from.descriptor(), from.mappedBytes()));
        shared.setMapping(own.memory(), new Handle(from.id(), own.descriptor(), from.bytes(), own.bytes()));
    }

    /** Makes a mapping that holds the context, and counts for some outstanding bytes. */
    private Mapping map(long countedBytes, VendorContext.Query<Mapping> call) {
        AtomicReference<Mapping> result = new AtomicReference<>();
        Owned held = context.create(countedBytes, (revision, handle) -> {
            Mapping made = call.on(revision, handle);
            result.set(made);
            return made.memory();
        });
        Mapping made = Objects.requireNonNull(result.get());
        return new Mapping(held, made.bytes(), made.descriptor());
    }

    private ExportableMemory ability(Revision revision) {
        ExportableMemory ability = revision.find(ExportableMemory.class);
        if (ability == null) {
            List<String> limitations = revision.driver().limitations();
            throw new UnavailableException(context.id()
                    + " cannot share memory between processes: its driver does not export any. Load in each process, or"
                    + " share on host:0 and copy from there."
                    + (limitations.isEmpty() ? "" : " The driver says: " + String.join(" ", limitations)));
        }
        return ability;
    }
}
