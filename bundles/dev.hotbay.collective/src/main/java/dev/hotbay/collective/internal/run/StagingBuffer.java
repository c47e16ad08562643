package dev.hotbay.collective.internal.run;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Memory;
import dev.hotbay.device.Tensor;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.temporal.ChronoUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A host copy of device memory, for the length of a call. One thread uses it. */
final class StagingBuffer {
    /** More goes to pageable memory, since it would crowd everything else out of the pinned pool. */
    private static final long MAX_PINNED_BYTES = 128L << 20;

    private final MemorySegment memory;
    private final @Nullable Buffer pinned;
    /** A bare lease, unlike a buffer, is not reclaimed if the memory has to be held for good. */
    private final Lease lease;

    private final boolean isolated;
    /** Stays set after a copy that threw, which the device may not have finished. */
    private boolean copying;

    private StagingBuffer(MemorySegment memory, @Nullable Buffer pinned, Lease lease, boolean isolated) {
        this.memory = memory;
        this.pinned = pinned;
        this.lease = lease;
        this.isolated = isolated;
    }

    /**
     * Allocates room for some device memory.
     *
     * @param isolated whether to clear it before its release
     */
    @SuppressWarnings("MustBeClosedChecker") // The lease closes the arena.
    static StagingBuffer allocate(Device device, Memory original, boolean isolated) {
        long bytes = original.byteSize();
        // Queued calls outlive their scope. A permuted tensor keeps its order only in a copy to another tensor.
        if (original.isContiguous()
                && (bytes > MAX_PINNED_BYTES || !device.scope().isOpen())) {
            Arena arena = Arena.ofShared();
            return new StagingBuffer(arena.allocate(bytes, 64), null, Lease.of(arena::close), isolated);
        }
        Buffer pinned = device.allocatePinned(bytes);
        return new StagingBuffer(NativeMemory.ALL.asSlice(pinned.address(), bytes), pinned, pinned.lease(), isolated);
    }

    long address() {
        return memory.address();
    }

    /** Fills the start of this buffer, in the source's own order of axes. */
    void download(Memory source) {
        copy(source, source::copyTo, source::read);
    }

    /** Copies the start of this buffer out, in the target's own order of axes. */
    void upload(Memory target) {
        copy(target, view -> view.copyTo(target), target::write);
    }

    /** @param abandoned whether the transport may still touch the memory, which is then held for good */
    void release(boolean abandoned) {
        if (pinned != null) {
            pinned.close();
        }
        if (abandoned) {
            return;
        }
        if (isolated && copying && lease.holders() > 1) {
            // The copy holds the block until it has really ended, and would overwrite zeros written sooner.
            PlatformThreads.start("hotbay-collective-clear", () -> {
                Backoff.SLEEPING.until(() -> lease.holders() == 1, ChronoUnit.FOREVER.getDuration());
                free();
            });
        } else {
            free();
        }
    }

    /** By a handle where there is one: given a bare segment, the device would stage it through pinned memory again. */
    private void copy(Memory other, Consumer<Memory> byHandle, Consumer<MemorySegment> bySegment) {
        copying = true;
        if (pinned == null || (!pinned.isOpen() && other.isContiguous())) {
            bySegment.accept(memory.asSlice(0, other.byteSize()));
        } else {
            try (Memory view = other instanceof Tensor tensor && !tensor.isContiguous()
                    ? pinned.tensor(0, tensor.layout())
                    : pinned.slice(0, other.byteSize())) {
                byHandle.accept(view);
            }
        }
        copying = false;
    }

    private void free() {
        if (isolated) {
            memory.fill((byte) 0);
        }
        lease.close();
    }
}
