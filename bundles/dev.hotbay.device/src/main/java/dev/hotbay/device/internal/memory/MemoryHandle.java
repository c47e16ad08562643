package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Device;
import dev.hotbay.device.Loan;
import dev.hotbay.device.Memory;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.internal.driver.RunningWork;
import dev.hotbay.device.internal.scope.ResourceRecord;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.ffm.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** One owner's hold on part of an allocation: the methods of {@link Memory}, for buffers and tensors alike. */
public abstract sealed class MemoryHandle implements Leasable, AutoCloseable permits BufferHandle, TensorHandle {
    static final int LONGEST_ARRAY = Integer.MAX_VALUE - 8;

    private final MemoryOwner owner;
    private final Allocation allocation;
    private final long offset;
    private final long byteSize;
    private final boolean readOnly;
    private final HandleState state;

    /** Null for a borrowed handle, which has nothing of its own to close. */
    private final @Nullable ResourceRecord record;

    /** The handle that this one is borrowed from, or itself. */
    private final MemoryHandle lender;

    /** Kept reachable, since its state refers to it weakly. */
    @SuppressWarnings("UnusedVariable")
    private volatile @Nullable MemorySegment lastingSegment;

    /** Takes over a lease of the claim. If it throws, the caller closes that. */
    MemoryHandle(MemoryOwner owner, Claim claim, Lease lease, long offset, long byteSize, boolean readOnly) {
        this.owner = owner;
        this.offset = offset;
        this.byteSize = byteSize;
        this.readOnly = readOnly;
        allocation = claim.allocation();
        lender = this;
        state = new HandleState(
                this instanceof BufferHandle ? "buffer" : "tensor", owner.scope(), claim, lease, byteSize);
        record = owner.scope().trackMemory(this, state);
    }

    /** Borrows another handle's hold. */
    MemoryHandle(MemoryHandle from) {
        owner = from.owner;
        allocation = from.allocation;
        offset = from.offset;
        byteSize = from.byteSize;
        readOnly = from.readOnly;
        state = from.state;
        lender = from.lender;
        record = null;
    }

    public static MemoryHandle of(Memory memory) {
        if (memory instanceof MemoryHandle handle) {
            return handle;
        }
        throw new IllegalArgumentException(memory + " was not made by this Hotbay's devices.");
    }

    /** Null for a buffer. */
    public abstract @Nullable Layout typedLayout();

    public Device device() {
        return owner.asDevice();
    }

    public MemoryKind kind() {
        return allocation.kind();
    }

    public long byteSize() {
        return byteSize;
    }

    public boolean isContiguous() {
        Layout layout = typedLayout();
        return layout == null || layout.isContiguous();
    }

    public boolean isReadOnly() {
        return readOnly || !allocation().root().isWritable();
    }

    public boolean isIsolated() {
        return allocation().isSecret();
    }

    public boolean isOpen() {
        return state.lease().isOpen();
    }

    public long address() {
        checkOpen();
        placeUnlessNamed();
        return firstByte();
    }

    @Override
    public Lease lease() {
        // What a callback queues on its stream is in order already.
        if (namingCallback() == null) {
            checkOpen();
            awaitAll(allocation.prerequisites(null));
        }
        return leaseInStreamOrder();
    }

    public Lease leaseInStreamOrder() {
        Lease lease = state.anotherPublicLease();
        if (lease == null) {
            try (Lease held = shareForAccess()) {
                placeUnlessNamed();
                lease = state.firstPublicLease(held);
            }
        }
        return lease;
    }

    public Leasable forReading() {
        return Access.reading(this);
    }

    public Leasable forWriting() {
        checkWritable();
        return Access.overwriting(this);
    }

    public List<Completion> queuedWork() {
        Lease lease = state.lease();
        if (lease.isOpen()
                && lease.holders() == 1
                && allocation.hasOnlyFirstClaim()
                && allocation.root().equals(allocation)) {
            return List.of();
        }
        List<Completion> work = owner.workOn(allocation);
        work.addAll(allocation.prerequisites(null));
        return work;
    }

    public void read(MemorySegment target) {
        checkSize(target.byteSize());
        owner.copies().read(this, 0, target);
    }

    public void write(MemorySegment source) {
        checkSize(source.byteSize());
        owner.copies().write(this, 0, source);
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
        owner.copies().fill(this, value);
    }

    public void copyTo(Memory target) {
        owner.copies().copy(this, of(target));
    }

    public void withSegment(Consumer<MemorySegment> action) {
        try (Lease _ = leaseForHost();
                Arena arena = Arena.ofConfined()) {
            action.accept(segmentIn(arena));
        }
    }

    public MemorySegment segment() {
        try (Lease held = leaseForHost()) {
            RunningWork callback = namingCallback();
            MemorySegment segment = state.lastingSegment(this, held, callback);
            if (segment != null) {
                lender.lastingSegment = segment;
                return segment;
            }
            if (callback == null) {
                throw closed();
            }
            SharedSegment forThisCallback = new SharedSegment(allocation.context());
            callback.closeOnReturn(forThisCallback.lease());
            return forThisCallback.open(this, held);
        }
    }

    public Loan borrow() {
        try (Lease held = leaseForHost()) {
            return new LoanHandle(this, held);
        }
    }

    public void setLabel(String label) {
        state.setLabel(Objects.requireNonNull(label, "label"));
    }

    @Override
    public void close() {
        if (record != null) {
            try {
                allocation.closeExplicitly(state);
                record.forget();
            } finally {
                Reference.reachabilityFence(this);
            }
        }
    }

    @Override
    public String toString() {
        Layout layout = typedLayout();
        return (kind() == MemoryKind.PINNED ? "pinned " : "")
                + (layout == null ? "buffer" : "tensor " + layout)
                + " of " + byteSize + " bytes on " + allocation.context().id();
    }

    public MemoryOwner owner() {
        return owner;
    }

    public Allocation allocation() {
        return allocation;
    }

    /** The same for a handle and those borrowed from it. */
    public Object identity() {
        return state;
    }

    /** The address of its first element, with no checks. It is final once the allocation has been placed. */
    public long firstByte() {
        return allocation.address() + offset;
    }

    public long lowestAddress() {
        Layout layout = typedLayout();
        return firstByte() + (layout == null ? 0 : layout.lowestOffset());
    }

    /** Its length with any gaps. */
    public long span() {
        Layout layout = typedLayout();
        return layout == null ? byteSize : layout.endOffset() - layout.lowestOffset();
    }

    /** A hold for using the bytes at once, so after what an earlier owner or a consumer still has queued on them. */
    public Lease leaseForHost() {
        checkOpen();
        allocation.place(null, false);
        Prerequisite earlier = allocation.earlierOwnersWork();
        if (namingCallback() == null) {
            awaitAll(allocation.prerequisites(null));
        } else if (earlier != null) {
            earlier.awaitEnd(); // A foreign callback runs when its work is queued, ahead of its stream.
        }
        return shareForAccess();
    }

    /** A hold for queued work, which its stream puts in order. */
    public Lease shareForAccess() {
        if (allocation.address() == 0 && byteSize > 0) {
            throw new IllegalStateException("This " + this + " came with a null pointer, so it has no data to access.");
        }
        return share();
    }

    public void checkOpen() {
        if (!isOpen() && namingCallback() == null) {
            throw closed();
        }
    }

    public void checkWritable() {
        if (isReadOnly()) {
            throw new IllegalArgumentException("Cannot write to a read-only " + this + ". Copy it first.");
        }
    }

    public void checkSize(long otherBytes) {
        if (otherBytes != byteSize) {
            throw new IllegalArgumentException(
                    "Cannot copy between %d bytes and a %s: the sizes must match. Slice the larger one."
                            .formatted(otherBytes, this));
        }
    }

    /** Whether it was made read-only, whatever its pages allow. */
    boolean isDeclaredReadOnly() {
        return readOnly;
    }

    HandleState state() {
        return state;
    }

    long offset() {
        return offset;
    }

    /** A hold for a view or an export, neither of which touches the bytes. */
    Lease share() {
        try {
            return state.lease().share();
        } catch (IllegalStateException e) {
            RunningWork callback = RunningWork.current();
            Lease ofWork = callback == null ? null : callback.leaseOn(state);
            if (ofWork == null) {
                throw closed();
            }
            return ofWork.share();
        }
    }

    /** Makes another handle of this one's claim. */
    <T extends MemoryHandle> T view(Factory<T> factory) {
        return open(factory, owner, state.claim(), share());
    }

    /** Makes a handle for another scope, with a claim of its own. */
    <T extends MemoryHandle> T retainIn(Scope scope, Factory<T> factory) {
        MemoryOwner next = owner.in(scope);
        try (Lease _ = share()) {
            next.scope().checkOpen();
            allocation.place(null, false);
            Claim claim = allocation.claimFor(next.scope());
            return open(factory, next, claim, claim.lease);
        }
    }

    /** Makes a handle that takes over a lease, also if that fails. */
    static <T extends MemoryHandle> T open(Factory<T> factory, MemoryOwner owner, Claim claim, Lease lease) {
        try {
            return factory.make(owner, claim, lease);
        } catch (RuntimeException | Error e) {
            lease.close();
            throw e;
        }
    }

    MemorySegment segmentIn(Arena arena) {
        if (!kind().isHostAccessible() || !isContiguous()) {
            throw new IllegalStateException(
                    "Only contiguous host memory can be a segment, and this is a " + this + ". Use read or write.");
        }
        MemorySegment segment = NativeMemory.ALL.asSlice(firstByte(), byteSize).reinterpret(arena, null);
        return isReadOnly() ? segment.asReadOnly() : segment;
    }

    /** The callback that this thread is in, if that named this memory. */
    private @Nullable RunningWork namingCallback() {
        RunningWork callback = RunningWork.current();
        return callback != null && callback.leaseOn(state) != null ? callback : null;
    }

    /** Its address is getting out, unless to work that named it. */
    private void placeUnlessNamed() {
        if (namingCallback() == null) {
            allocation.place(null, false);
        }
    }

    private static void awaitAll(List<Prerequisite> work) {
        for (int index = 0; index < work.size(); index++) {
            work.get(index).awaitEnd();
        }
    }

    private <A> A toArray(int elementBytes, IntFunction<A> create, Function<A, MemorySegment> wrap) {
        checkOpen();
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

    /** A constructor of a handle. */
    interface Factory<T extends MemoryHandle> {
        T make(MemoryOwner owner, Claim claim, Lease lease);
    }
}
