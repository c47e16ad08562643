package dev.hotbay.device;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DlpackProducer;
import dev.hotbay.dlpack.ManagedTensor;
import java.util.List;
import java.util.function.LongConsumer;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A queue of work that runs later, in order, on one device. The work holds the memory that it names until it has run.
 *
 * <p>Bad arguments throw at once, as does a vendor's refusal of work that is handed over on the calling thread. A later
 * failure is reported by the work's {@link Completion} and by the next {@link #synchronize()}; the stream goes on.
 * But work on this stream that reads what failed work was to write is skipped, and fails with the same cause, until
 * work on this stream overwrites that range, or {@code await} or {@code synchronize} has thrown the failure. A callback
 * counts as reading all the memory that it names and as writing all that is writable, unless it names it by
 * {@link Memory#forReading()} or {@link Memory#forWriting()}.
 *
 * <p>During a capture, work is recorded instead of run, and its completion cannot be waited for.
 */
@ProviderType
public interface DeviceStream extends Leasable, AutoCloseable {
    /** {@return its device, in this stream's scope} */
    Device device();

    /**
     * Allocates device memory for use on this stream, without clearing it. It may be a closed buffer's that only this
     * stream's queued work still holds; then any use of it from elsewhere waits for that work. During a capture it
     * belongs to the graph's pool, and may share the block of one that was closed in the same capture if its first use
     * overwrites all of it.
     *
     * @param bytes its length
     * @return the buffer
     */
    Buffer allocate(long bytes);

    /**
     * Queues a copy between host memory, this device and other devices of its vendor.
     *
     * @param source memory with any strides, read in row-major order
     * @param target memory of the same size that does not overlap the source
     * @return its end
     */
    Completion copy(Memory source, Memory target);

    /**
     * Queues the copies of many ranges as one piece of work, by the vendor's batched call where there is one.
     *
     * @param source where all of them are from
     * @param target where all of them are to; it may be the source
     * @param ranges copied in no particular order, so no target range may overlap another, or a source range
     * @return their end
     * @since 1.1
     */
    Completion copy(Buffer source, Buffer target, List<CopyRange> ranges);

    /**
     * Queues a typed copy, as {@link Tensor#convertTo} makes it. Where the types differ the host does the work, so only
     * the host's streams can capture it.
     *
     * @param source with any strides, on this device or the host
     * @param target of the same shape, on this device or the host, and not overlapping the source
     * @return its end
     * @since 1.1
     */
    Completion convert(Tensor source, Tensor target);

    /**
     * Queues setting every byte.
     *
     * @param target memory with any strides, on this device or the host
     * @param value the byte
     * @return its end
     */
    Completion fill(Memory target, byte value);

    /**
     * Queues a kernel. It holds its module and its memory until it has run, and it can be captured. Nothing can check
     * what the kernel does: a stray access can lose the device or, where that is the CPU, crash the JVM.
     *
     * <p>Memory is passed as the address of its first element, without its size or strides. Like a callback's, it counts
     * as read and, if it is writable, as written, unless it is given by {@link Memory#forReading()} or
     * {@link Memory#forWriting()}.
     *
     * @param kernel of this stream's device
     * @param shape its grid, its block and its shared memory
     * @param arguments one for each parameter: device memory, or a {@code boolean}, {@code byte}, {@code short},
     *     {@code int}, {@code long}, {@code float} or {@code double} of just that parameter's size
     * @return its end
     * @throws IllegalArgumentException for memory that is not this device's, a shape past the kernel's limits, or
     *     arguments that do not match its parameters, where the vendor can tell those
     * @throws IllegalStateException if the module or any of the memory is closed
     * @since 1.1
     */
    Completion launchUnchecked(Kernel kernel, LaunchShape shape, Object... arguments);

    /**
     * Lets another library, such as cuBLAS, queue work on this stream. It can be captured.
     *
     * <p>The callback gets the vendor's stream, on a platform thread with the context current: before this call
     * returns, unless earlier work has yet to be handed to the vendor. On a software stream, such as the host's, it
     * gets 0 and is the work itself, run in order and on every replay.
     *
     * @param held the memory, and anything else, that the work uses; held until the stream has passed it
     * @param work the callback
     * @return the end of what the callback queued
     */
    Completion enqueueForeign(List<? extends Leasable> held, LongConsumer work);

    /**
     * Queues Java code. It runs on a platform thread once earlier work has ended, and later work waits for it. It may
     * block, and use any blocking call, but must not wait for this stream. It cannot be captured.
     *
     * @param held the memory, and anything else, that the task uses; held until it returns
     * @param task the code
     * @return its end
     */
    Completion enqueueHost(List<? extends Leasable> held, Runnable task);

    /**
     * Makes later work wait for something else, without blocking this thread. If that fails, the next
     * {@link #synchronize()} may report it too. It cannot be captured.
     *
     * @param other work on any stream of any device, or any other completion
     */
    void waitFor(Completion other);

    /**
     * Takes over a peer's tensor that work on this stream may still be writing. It does not wait: every later use of
     * the tensor does, on any stream or none. Otherwise it is as {@link Device#importTensor(ManagedTensor)}.
     *
     * @param tensor on this stream's device
     * @return a tensor that calls the deleter when its last holder lets go
     * @throws IllegalStateException if this stream is being captured, by anyone; the deleter still runs
     * @since 1.1
     */
    default Tensor importTensor(ManagedTensor tensor) {
        Tensor imported = device().importTensor(tensor);
        try {
            if (isCapturing()) {
                throw new IllegalStateException("An import cannot be captured. Import before the capture begins.");
            }
            // Throws if another library is capturing this stream, which the deleter below could not report.
            var _ = mark();
            // An export that ends at once leaves just the order behind.
            imported.toDlpack(Abi.VERSIONED, this).close();
            return imported;
        } catch (RuntimeException | Error e) {
            imported.close();
            throw e;
        }
    }

    /**
     * Views a peer's tensor, and has the peer order this stream after its pending work on it. Every later use of the
     * tensor waits for that work, and this call does not.
     *
     * @param producer of a tensor on this stream's device; it may use {@link #handle()} while this stream is open
     * @return a tensor that calls the deleter when its last holder lets go
     * @since 1.1
     */
    default Tensor importTensor(DlpackProducer producer) {
        return importTensor(
                producer instanceof Tensor own
                        ? own.toDlpack(Abi.VERSIONED, this)
                        : producer.toDlpackUnchecked(Abi.VERSIONED, handle()));
    }

    /** {@return the end of everything queued so far, by other libraries too} */
    Completion mark();

    /** {@return like {@link #mark()}, an event, which also notes the time at which the stream passes it} */
    DeviceEvent record();

    /** Waits for everything queued so far, then throws the first failure since its last call, if there was one. */
    void synchronize();

    /**
     * Gives the vendor's stream, once everything queued so far has been handed to it, which may block. Work that is put
     * on it directly holds no memory, so prefer {@link #enqueueForeign}.
     *
     * @return the vendor's handle, valid while this stream is open or leased; 0 for a software stream
     */
    long handle();

    /** {@return a capture that records this stream's work, with a pool of its own, until it ends} */
    Capture beginCapture();

    /**
     * Starts a capture that shares a pool with others.
     *
     * @param pool from this device
     * @return a capture that records this stream's work until it ends
     */
    Capture beginCapture(GraphPool pool);

    /** {@return whether a capture owns this stream} */
    boolean isCapturing();

    /** Refuses new work and abandons an open capture. Queued work still runs; this does not wait for it. */
    @Override
    void close();
}
