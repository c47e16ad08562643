package dev.hotbay.device.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Device;
import dev.hotbay.device.Memory;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.ffm.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** One owner's hold on part of an allocation: the methods of {@link Memory}, for buffers and tensors alike. */
abstract sealed class MemoryHandle implements Leasable, AutoCloseable permits BufferHandle, TensorHandle {
    private static final int LONGEST_ARRAY = Integer.MAX_VALUE - 8;

    final DeviceView view;
    final Allocation allocation;
    final long address;
    final long byteSize;
    final boolean readOnly;

    private final Lease lease;
    private final Tracked tracked;
    private volatile @Nullable Lasting lasting;

    /** Takes over the lease, also if it throws. */
    MemoryHandle(DeviceView view, Allocation allocation, Lease lease, long address, long byteSize, boolean readOnly) {
        this.view = view;
        this.allocation = allocation;
        this.lease = lease;
        this.address = address;
        this.byteSize = byteSize;
        this.readOnly = readOnly;
        tracked =
                view.scope.track(this, lease, view.core, this instanceof BufferHandle ? "buffer" : "tensor", byteSize);
    }

    static MemoryHandle of(Memory memory) {
        if (memory instanceof MemoryHandle handle) {
            return handle;
        }
        throw new IllegalArgumentException(memory + " was not made by this Hotbay's devices.");
    }

    /** Null for a buffer. */
    abstract @Nullable Layout typedLayout();

    public Device device() {
        return view;
    }

    public MemoryKind kind() {
        return allocation.kind;
    }

    public long byteSize() {
        return byteSize;
    }

    public boolean isContiguous() {
        Layout layout = typedLayout();
        return layout == null || layout.isContiguous();
    }

    public boolean isReadOnly() {
        return readOnly;
    }

    public boolean isOpen() {
        return lease.isOpen();
    }

    public long address() {
        if (!lease.isOpen()) {
            share().close();
        }
        return address;
    }

    @Override
    public Lease lease() {
        // What a callback queues on its stream is in order already.
        return allocation.readyAfter == null || Holds.ofRunningWork(this) != null ? shareForAccess() : leaseForHost();
    }

    /** A hold for using the bytes at once, so after whatever an earlier owner still has queued on them. */
    Lease leaseForHost() {
        Work earlier = allocation.readyAfter;
        if (earlier != null) {
            earlier.awaitEnd();
        }
        return shareForAccess();
    }

    public List<Completion> queuedWork() {
        return lease.isOpen() && lease.holders() == 1 && allocation.root() == allocation
                ? List.of()
                : view.core.runtime.workOn(allocation);
    }

    public void read(MemorySegment target) {
        checkSize(target.byteSize());
        Transfers.read(this, 0, target);
    }

    public void write(MemorySegment source) {
        checkSize(source.byteSize());
        Transfers.write(this, 0, source);
    }

    public void write(byte[] source) {
        write(MemorySegment.ofArray(source));
    }

    public void write(int[] source) {
        checkType(DataType.INT32, DataType.UINT32);
        write(MemorySegment.ofArray(source));
    }

    public void write(long[] source) {
        checkType(DataType.INT64, DataType.UINT64);
        write(MemorySegment.ofArray(source));
    }

    public void write(float[] source) {
        checkType(DataType.FLOAT32);
        write(MemorySegment.ofArray(source));
    }

    public void write(double[] source) {
        checkType(DataType.FLOAT64);
        write(MemorySegment.ofArray(source));
    }

    public byte[] toByteArray() {
        return toArray(Byte.BYTES, byte[]::new, MemorySegment::ofArray);
    }

    public int[] toIntArray() {
        checkType(DataType.INT32, DataType.UINT32);
        return toArray(Integer.BYTES, int[]::new, MemorySegment::ofArray);
    }

    public long[] toLongArray() {
        checkType(DataType.INT64, DataType.UINT64);
        return toArray(Long.BYTES, long[]::new, MemorySegment::ofArray);
    }

    public float[] toFloatArray() {
        checkType(DataType.FLOAT32);
        return toArray(Float.BYTES, float[]::new, MemorySegment::ofArray);
    }

    public double[] toDoubleArray() {
        checkType(DataType.FLOAT64);
        return toArray(Double.BYTES, double[]::new, MemorySegment::ofArray);
    }

    public void fill(byte value) {
        Transfers.fill(this, value);
    }

    public void copyTo(Memory target) {
        Transfers.copy(this, of(target));
    }

    public void withSegment(Consumer<MemorySegment> action) {
        try (Lease _ = leaseForHost();
                Arena arena = Arena.ofConfined()) {
            action.accept(segmentIn(arena, null));
        }
    }

    // The arena closes with this handle, and the fence is there to be captured rather than run.
    @SuppressWarnings({"MustBeClosedChecker", "ReachabilityFenceUsage"})
    public MemorySegment segment() {
        try (Lease _ = leaseForHost()) {
            Lasting made;
            synchronized (this) {
                made = lasting;
                if (made == null) {
                    Arena arena = Arena.ofShared();
                    // The segment keeps this handle reachable, so that it is not reclaimed from under the segment.
                    made = new Lasting(arena, segmentIn(arena, _ -> Reference.reachabilityFence(this)));
                    lasting = made;
                }
            }
            if (!view.scope.tracks(tracked)) { // A concurrent close may not have seen the segment.
                made.tryClose();
                throw closed();
            }
            return made.segment;
        }
    }

    @Override
    public void close() {
        if (tracked.forget()) {
            release();
        }
    }

    /** For whoever has taken this handle off its scope's list. */
    void release() {
        Lasting segment = lasting;
        if (segment != null && !segment.tryClose()) {
            // A native call or a channel is using the segment at this moment.
            Lease held = lease.share();
            view.core.runtime.background.execute(() -> {
                if (Waits.polling(segment::tryClose, Waits.FOREVER)) {
                    held.close();
                }
            });
        }
        allocation.closeExplicitly(lease);
    }

    /** A hold for a view or an export, neither of which touches the bytes. */
    Lease share() {
        try {
            return lease.share();
        } catch (IllegalStateException e) {
            Lease ofWork = Holds.ofRunningWork(this);
            if (ofWork == null) {
                throw closed();
            }
            return ofWork.share();
        }
    }

    Lease shareForAccess() {
        if (allocation.address == 0 && byteSize > 0) {
            throw new IllegalStateException("This " + this + " came with a null pointer, so it has no data to access.");
        }
        return share();
    }

    /** Makes a view for another scope, and moves the charge there. */
    <T extends MemoryHandle> T retainIn(Scope scope, Function<DeviceView, T> copy) {
        DeviceView owner = view.in(scope);
        T retained = copy.apply(owner);
        try {
            allocation.chargeTo(owner.scope);
            return retained;
        } catch (RuntimeException e) {
            retained.close();
            throw e;
        }
    }

    void checkWritable() {
        if (readOnly) {
            throw new IllegalArgumentException("Cannot write to a read-only " + this + ". Copy it first.");
        }
    }

    void checkSize(long otherBytes) {
        if (otherBytes != byteSize) {
            throw new IllegalArgumentException(
                    "Cannot copy between %d bytes and a %s: the sizes must match. Slice the larger one."
                            .formatted(otherBytes, this));
        }
    }

    @Override
    public String toString() {
        Layout layout = typedLayout();
        return (allocation.kind == MemoryKind.PINNED ? "pinned " : "")
                + (layout == null ? "buffer" : "tensor " + layout)
                + " of " + byteSize + " bytes on " + view.core.id;
    }

    private MemorySegment segmentIn(Arena arena, @Nullable Consumer<MemorySegment> onClose) {
        if (!allocation.kind.isHostAccessible() || !isContiguous()) {
            throw new IllegalStateException(
                    "Only contiguous host memory can be a segment, and this is a " + this + ". Use read or write.");
        }
        MemorySegment segment = NativeMemory.ALL.asSlice(address, byteSize).reinterpret(arena, onClose);
        return readOnly ? segment.asReadOnly() : segment;
    }

    private <A> A toArray(int elementBytes, IntFunction<A> create, Function<A, MemorySegment> wrap) {
        if (byteSize % elementBytes != 0 || byteSize / elementBytes > LONGEST_ARRAY) {
            throw new IllegalStateException("A %s does not fit an array of %d-byte elements. Read a slice of it."
                    .formatted(this, elementBytes));
        }
        A array = create.apply((int) (byteSize / elementBytes));
        read(wrap.apply(array));
        return array;
    }

    private void checkType(DataType... fitting) {
        Layout layout = typedLayout();
        if (layout != null && !List.of(fitting).contains(layout.dataType())) {
            throw new IllegalArgumentException(
                    "An array of %s does not match a %s. Use its bytes, or an array of its own type."
                            .formatted(fitting[0], this));
        }
    }

    private IllegalStateException closed() {
        return new IllegalStateException("This " + this + " is closed.");
    }

    private record Lasting(Arena arena, MemorySegment segment) {
        boolean tryClose() {
            try {
                arena.close();
                return true;
            } catch (IllegalStateException e) {
                return !arena.scope().isAlive();
            }
        }
    }

    public Lease leaseInStreamOrder() {
        return shareForAccess();
    }

    public Leasable forReading() {
        return this;
    }

    public Leasable forWriting() {
        checkWritable();
        return this;
    }

    public dev.hotbay.device.Loan borrow() {
        throw new UnsupportedOperationException();
    }

    public void setLabel(String label) {}
}
