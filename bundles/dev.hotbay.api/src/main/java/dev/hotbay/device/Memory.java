package dev.hotbay.device;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Consumer;
import org.osgi.annotation.versioning.ProviderType;

/**
 * What a {@link Buffer} and a {@link Tensor} share: a hold on some bytes, and safe ways to reach them.
 *
 * <p>Each one, a view included, holds its bytes by itself and must be closed. Closing never blocks, and is safe with
 * work still queued: the bytes are reused only when their last holder lets go. One that is dropped unclosed is
 * reclaimed and reported. After closing, access throws {@link IllegalStateException}, except within queued work that
 * named this memory.
 *
 * <p>The reads, writes and copies here block, and run at once: they do not wait for work on a stream, so wait for that
 * first. They see a tensor's elements in row-major order, whatever its strides, and in the host's byte order.
 */
@ProviderType
public sealed interface Memory extends Leasable, AutoCloseable permits Buffer, Tensor {
    /** {@return the device that it is on, or pinned for, in this memory's scope} */
    Device device();

    /** {@return where it is} */
    MemoryKind kind();

    /** {@return whether it is page-locked host memory} */
    default boolean isPinned() {
        return kind() == MemoryKind.PINNED;
    }

    /** {@return its length; for a tensor, that of its elements without any gaps} */
    long byteSize();

    /** {@return whether its bytes lie in order with no gaps, as a buffer's always do} */
    boolean isContiguous();

    /** {@return whether writes to it are refused} */
    boolean isReadOnly();

    /**
     * Tells code that stages these bytes whether it must clear its copy. It answers after closing too.
     *
     * @return whether an isolated scope has, or has had, any part of its allocation, whichever scope this handle is in
     * @since 1.1
     */
    boolean isIsolated();

    /** {@return whether it has not been closed} */
    boolean isOpen();

    /** {@return the address of its first element, valid while it is held; on an accelerator, an opaque number} */
    long address();

    /**
     * Holds the bytes for code that uses {@link #address()} outside a stream. A lease that is dropped unclosed is listed
     * and reported, and never reclaimed.
     *
     * @return a lease that the caller must close
     * @throws IllegalStateException if this is closed, or was imported with a null pointer
     */
    @Override
    Lease lease();

    /**
     * As {@link #lease()}, but never waits. A block that {@link DeviceStream#allocate} reused may still be in use by its
     * earlier owner's work, so touch the bytes only from queued work that names this memory.
     *
     * @return a lease that the caller must close
     * @since 1.1
     */
    Lease leaseInStreamOrder();

    /**
     * {@return this memory for a callback to name, with the promise that it only reads it}
     *
     * @since 1.1
     */
    Leasable forReading();

    /**
     * Names this memory for a callback that overwrites all of it, and does not depend on what was there.
     *
     * @return what to put among the callback's holds
     * @throws IllegalArgumentException if it is read-only
     * @since 1.1
     */
    Leasable forWriting();

    /**
     * Lends contiguous host memory to another library, without a copy.
     *
     * @return a loan that the caller must close, after the borrower
     * @throws IllegalStateException for device memory, or a tensor with gaps
     * @since 1.1
     */
    Loan borrow();

    /**
     * Names this handle in reports of what was left open.
     *
     * @param label such as a tensor's name in its checkpoint
     * @since 1.1
     */
    void setLabel(String label);

    /** {@return for each stream with unfinished work on these bytes, the last such work} */
    List<Completion> queuedWork();

    /**
     * Copies all of it out.
     *
     * @param target of exactly {@link #byteSize()} bytes, on or off the Java heap
     */
    void read(MemorySegment target);

    /**
     * Overwrites all of it.
     *
     * @param source of exactly {@link #byteSize()} bytes, on or off the Java heap
     */
    void write(MemorySegment source);

    /**
     * Overwrites all of it, whatever its type.
     *
     * @param source exactly as many bytes as it has
     */
    void write(byte[] source);

    /**
     * Overwrites a buffer, or a tensor of 32-bit integers.
     *
     * @param source exactly as many elements as it has
     */
    void write(int[] source);

    /**
     * Overwrites a buffer, or a tensor of 64-bit integers.
     *
     * @param source exactly as many elements as it has
     */
    void write(long[] source);

    /**
     * Overwrites a buffer, or a float32 tensor.
     *
     * @param source exactly as many elements as it has
     */
    void write(float[] source);

    /**
     * Overwrites a buffer, or a float64 tensor.
     *
     * @param source exactly as many elements as it has
     */
    void write(double[] source);

    /** {@return a copy of its bytes, whatever its type} */
    byte[] toByteArray();

    /** {@return a copy of a buffer, or of a tensor of 32-bit integers} */
    int[] toIntArray();

    /** {@return a copy of a buffer, or of a tensor of 64-bit integers} */
    long[] toLongArray();

    /** {@return a copy of a buffer, or of a float32 tensor} */
    float[] toFloatArray();

    /** {@return a copy of a buffer, or of a float64 tensor} */
    double[] toDoubleArray();

    /**
     * Sets every byte.
     *
     * @param value the byte
     */
    void fill(byte value);

    /**
     * Copies all of it to memory on any device, another vendor's included. It copies bytes in row-major order,
     * and ignores type and shape: nothing is converted.
     *
     * @param target of the same {@link #byteSize()}, and not overlapping this
     */
    void copyTo(Memory target);

    /**
     * Lends contiguous host memory as a segment, without a copy.
     *
     * @param action runs on this thread; the segment dies when it returns
     * @throws IllegalStateException for device memory, or a tensor with gaps
     */
    void withSegment(Consumer<MemorySegment> action);

    /**
     * Gives contiguous host memory as a segment that any thread may use, and that dies when this is closed. It makes
     * closing take tens of microseconds, so prefer {@link #withSegment} on a hot path. If this is dropped
     * unclosed, the segment itself keeps it from being reclaimed, but a slice of the segment does not.
     *
     * @return the same segment on every call
     * @throws IllegalStateException for device memory, or a tensor with gaps
     */
    MemorySegment segment();

    /**
     * Takes another hold on the same bytes for another scope, which is charged for the whole allocation from now on.
     * Once that scope has no handle on them, the charge returns to the latest scope that has one, even past its quota.
     *
     * @param scope the new owner
     * @return a view that outlives this one and this one's scope
     */
    Memory retain(Scope scope);

    /** Lets go of the bytes. Closing twice is harmless. */
    @Override
    void close();
}
