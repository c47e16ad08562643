package dev.hotbay.model.internal.session;

import dev.hotbay.core.Lease;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.spi.Block;
import dev.hotbay.model.spi.Operand;
import dev.hotbay.shared.library.CHeap;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The blocks that an engine holds for one session. Each is a buffer, which charges the scope, and a lease, which keeps
 * the bytes if the scope closes that buffer.
 *
 * <p>On an accelerator a closed block may still be in use by queued kernels. It is kept until the stream has been
 * waited for, and meanwhile only the session itself, whose work is all on that stream, may have it again.
 */
final class SessionMemory {
    static final long ALIGNMENT = 64;

    private static final long LARGEST_OVERDRAFT = 64 << 20;

    private final Placement placement;
    private final Predicate<RunControl> awaitRoom;
    private final boolean queued;

    // Guarded by this. A linked list, as every run adds and removes blocks.
    private final List<HeldBlock> inFlight = new ArrayList<>();
    private @Nullable HeldBlock first;
    private long bytes;

    SessionMemory(Placement placement, Predicate<RunControl> awaitRoom) {
        this.placement = placement;
        this.awaitRoom = awaitRoom;
        queued = !placement.compute().isHost();
    }

    /** Never throws: a failure goes to the requester, who gets an uncharged block all the same unless it is large. */
    @Nullable
    Block allocate(Device device, long size, Requester requester) {
        long length = Math.max(1, size);
        try {
            HeldBlock block = queued && !device.isHost() ? reuse(length) : null;
            if (block == null) {
                block = hold(charged(() -> device.allocate(length), length, requester.control()));
            }
            return add(block, requester.token());
        } catch (RuntimeException | Error e) {
            requester.fail(e instanceof RuntimeException failure ? failure : new ModelException(e.toString(), e));
            return length <= LARGEST_OVERDRAFT ? overdraft(device, length) : null;
        }
    }

    /** Allocates within the quota. The patient evict busy models for that, and wait for their runs. */
    <T> T charged(Supplier<T> allocation, long size, @Nullable RunControl control) {
        for (boolean hope = true; ; hope = awaitRoom.test(control)) {
            try {
                return allocation.get();
            } catch (QuotaExceededException e) {
                if (!hope
                        || control == null
                        || !control.mayWait()
                        || size > placement.model().scope().quota().orElse(Long.MAX_VALUE)) {
                    throw e;
                }
            }
        }
    }

    synchronized long bytes() {
        return bytes;
    }

    /** Releases the blocks that were closed before the session's stream was last waited for. */
    void releaseInFlight() {
        List<HeldBlock> passed;
        synchronized (this) {
            passed = List.copyOf(inFlight);
            inFlight.clear();
        }
        passed.forEach(HeldBlock::release);
    }

    /** Releases what the engine has left. */
    void close() {
        for (HeldBlock left = first(); left != null; left = first()) {
            left.close();
        }
        releaseInFlight();
    }

    private synchronized @Nullable HeldBlock first() {
        return first;
    }

    private HeldBlock hold(Buffer buffer) {
        try {
            return new HeldBlock(buffer.address(), buffer.byteSize(), buffer.kind(), buffer, buffer.lease());
        } catch (RuntimeException | Error e) {
            buffer.close();
            throw e;
        }
    }

    /** On the host it bypasses Hotbay, so that it works with the scope closed or the driver gone, and is not cached. */
    private @Nullable Block overdraft(Device device, long length) {
        try {
            if (!device.isHost()) {
                return add(hold(device.in(placement.unlimited()).allocate(length)), null);
            }
            long start = CHeap.allocate(Math.addExact(length, ALIGNMENT));
            Lease lease = Lease.of(() -> {
                if (device.scope().isIsolated()) {
                    NativeMemory.ALL.asSlice(start, length + ALIGNMENT).fill((byte) 0);
                }
                CHeap.free().call(start);
            });
            return add(new HeldBlock((start + ALIGNMENT) & -ALIGNMENT, length, MemoryKind.HOST, null, lease), null);
        } catch (RuntimeException | Error e) {
            return null;
        }
    }

    private synchronized @Nullable HeldBlock reuse(long length) {
        for (int index = inFlight.size() - 1; index >= 0; index--) {
            HeldBlock old = inFlight.get(index);
            if (old.length == length && old.kind == MemoryKind.DEVICE && old.owner != null) {
                inFlight.remove(index);
                return new HeldBlock(old.address, length, old.kind, old.buffer, old.lease);
            }
        }
        return null;
    }

    private synchronized HeldBlock add(HeldBlock block, @Nullable Object owner) {
        block.owner = owner;
        block.next = first;
        if (first != null) {
            first.previous = block;
        }
        first = block;
        bytes += block.length;
        return block;
    }

    /** Says whether the caller is to release it. */
    private synchronized boolean remove(HeldBlock block) {
        if (block.previous != null) {
            block.previous.next = block.next;
        } else if (first == block) {
            first = block.next;
        } else {
            return false;
        }
        if (block.next != null) {
            block.next.previous = block.previous;
        }
        block.previous = null;
        block.next = null;
        bytes -= block.length;
        if (queued) {
            inFlight.add(block);
        }
        return !queued;
    }

    /** A run, or a session. */
    interface Requester {
        /** Marks its blocks. It refers to nothing, as a block may outlast its run. */
        Object token();

        /** Null if it never waits for room. */
        @Nullable
        RunControl control();

        void fail(RuntimeException reason);
    }

    final class HeldBlock implements Block {
        private final long address;
        private final long length;
        private final MemoryKind kind;
        private final @Nullable Buffer buffer;
        private final Lease lease;

        /** Null once the bytes are not the engine's alone. */
        private @Nullable Object owner;

        private @Nullable HeldBlock previous;
        private @Nullable HeldBlock next;

        private HeldBlock(long address, long length, MemoryKind kind, @Nullable Buffer buffer, Lease lease) {
            this.address = address;
            this.length = length;
            this.kind = kind;
            this.buffer = buffer;
            this.lease = lease;
        }

        @Override
        public long address() {
            return address;
        }

        @Override
        public void close() {
            if (remove(this)) {
                release();
            }
        }

        MemoryKind kind() {
            return kind;
        }

        /** Views an output, if the block is that run's and no other output's. Else the caller must copy it. */
        @Nullable
        Tensor view(Operand value, Object token) {
            if (buffer == null || !token.equals(owner)) {
                if (queued) {
                    owner = null; // It is copied only when the run has ended.
                }
                return null;
            }
            owner = null;
            return buffer.tensor(value.address() - address, value.layout());
        }

        /** The lease goes first, or the buffer's closing would list it as held from outside. */
        private void release() {
            lease.close();
            if (buffer != null) {
                buffer.close();
            }
        }
    }
}
