package dev.hotbay.device;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Scope;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.DlpackProducer;
import dev.hotbay.dlpack.ManagedTensor;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import org.osgi.annotation.versioning.ProviderType;

/**
 * An accelerator, or the host, as seen from one {@link Scope}: what is made through it belongs to that scope.
 *
 * <p>Each device is a service, with the properties {@link #ID} and {@link #KIND}, that stays registered while its
 * driver is upgraded. Two views of one device are equal, whatever their scopes.
 */
@ProviderType
public interface Device {
    /** The service property that holds {@link #id()}. */
    String ID = "device.id";

    /** The service property that holds {@link #kind()}. */
    String KIND = "device.kind";

    /** {@return its kind and ordinal, such as {@code cuda:0}} */
    String id();

    /** {@return its driver's kind: {@code host}, {@code cuda}, {@code rocm}, {@code ascend}, {@code opencl} or a third party's} */
    String kind();

    /** {@return its number among its driver's devices} */
    int ordinal();

    /** {@return its product name} */
    String name();

    /** {@return what else its driver knows about it; {@code uuid}, where present, tells it from every other device} */
    Map<String, String> properties();

    /** {@return how DLPack names it} */
    DlDevice dlpackDevice();

    /** {@return whether its memory is ordinary host memory} */
    boolean isHost();

    /** {@return whether it takes work} */
    DeviceState state();

    /** {@return the size of its memory, in bytes} */
    long totalMemory();

    /** {@return the bytes that its driver reports as free; where that cannot tell, those that Hotbay has not taken} */
    long freeMemory();

    /** {@return the scope that owns what is made through this view} */
    Scope scope();

    /**
     * Views the same device from another scope.
     *
     * @param scope a tenant's, say
     * @return a view whose allocations that scope owns
     */
    Device in(Scope scope);

    /**
     * Allocates memory without clearing it.
     *
     * @param bytes its length, which may be zero
     * @return a buffer aligned to at least 256 bytes
     * @throws dev.hotbay.core.MemoryExhaustedException if there is no room, even with the cache emptied
     * @throws dev.hotbay.core.QuotaExceededException if the scope would pass its quota
     */
    Buffer allocate(long bytes);

    /**
     * Allocates memory and clears it.
     *
     * @param bytes its length
     * @return a buffer of zeros
     */
    Buffer allocateZeroed(long bytes);

    /**
     * Allocates memory and copies host data into it.
     *
     * @param data such as {@code MemorySegment.ofArray(floats)}
     * @return a buffer with the same bytes
     */
    Buffer upload(MemorySegment data);

    /**
     * Allocates a row-major tensor without clearing it.
     *
     * @param type the element type
     * @param shape the size of each axis
     * @return the tensor
     */
    Tensor allocate(DataType type, long... shape);

    /**
     * Allocates page-locked host memory without clearing it: from this device's pinned pool where that bundle is
     * installed, else from a small cache of the device's own.
     *
     * @param bytes its length
     * @return a pinned buffer
     */
    Buffer allocatePinned(long bytes);

    /**
     * Takes over a peer's tensor without a copy. This is a move, and also when it fails the deleter runs exactly once.
     *
     * @param tensor on this device, or in host memory
     * @return a tensor that calls the deleter when its last holder lets go
     */
    Tensor importTensor(ManagedTensor tensor);

    /**
     * Views a peer's tensor without a copy.
     *
     * @param producer of a tensor on this device, or in host memory
     * @return a tensor that calls the deleter when its last holder lets go
     */
    default Tensor importTensor(DlpackProducer producer) {
        return importTensor(producer.toDlpack(Abi.VERSIONED));
    }

    /**
     * Takes over memory that something else allocated. Nothing can check the address: a wrong one can crash the JVM.
     *
     * @param address its first byte
     * @param bytes its length
     * @param kind where it is
     * @param release runs exactly once, also when this call fails: at once if the last holder is an explicit close,
     *     else on a thread of its own; for device and pinned memory, never during a capture
     * @return a buffer that is not charged to the scope's quota
     */
    Buffer wrapUnchecked(long address, long bytes, MemoryKind kind, Runnable release);

    /** {@return a new stream, which does not synchronise with the vendor's default stream} */
    DeviceStream newStream();

    /**
     * Wraps a vendor stream that something else owns, and that must outlive the work queued through the wrapper.
     * Nothing can check the handle: a wrong one can crash the JVM.
     *
     * @param handle the vendor's stream, or one of its numbers for a default stream; the per-thread one takes work from
     *     this platform thread alone, and no Java code
     * @return a stream whose closing leaves the vendor's alone
     */
    DeviceStream wrapStreamUnchecked(long handle);

    /**
     * Compiles kernels for this device, and loads them. It blocks while the compiler runs, which can take seconds.
     *
     * @param source CUDA C++, HIP or OpenCL C, as the device's {@link #kind()} has it
     * @param options the vendor's compiler's, such as {@code -DTILE=16}; Hotbay adds the device's architecture
     * @return a module that belongs to this view's scope
     * @throws CompilationException with the compiler's log, if that refuses the source or an option
     * @throws dev.hotbay.core.UnavailableException if the device has no kernels, or its compiler is not installed
     * @since 1.1
     */
    KernelModule compile(String source, String... options);

    /**
     * Loads kernels that are compiled already.
     *
     * @param image for CUDA, PTX, a cubin or a fatbin; for ROCm, a code object or a bundle of them
     * @return a module that belongs to this view's scope
     * @throws IllegalArgumentException if the bytes are none of these, or are cut short
     * @throws dev.hotbay.core.UnavailableException if the device has no kernels, or takes only source, as OpenCL does
     * @since 1.1
     */
    KernelModule loadModule(byte[] image);

    /** {@return a new pool for several captures on this device to share} */
    GraphPool newGraphPool();

    /** Waits for the work queued so far on Hotbay's streams of this device. Their failures stay theirs to report. */
    void synchronize();

    /**
     * Calls another library with this device's context current, on a platform thread, and waits for it.
     *
     * @param call what to run; what it throws is thrown here
     */
    void runForeign(Runnable call);

    /**
     * Lets another thread do part of the queued work whose callback is running on this one, which must wait for it. The
     * task may use the memory that the work named though it is closed, and the device though its driver is stopping.
     *
     * @param task the part
     * @return what to run on the other thread; outside a callback, the task itself
     * @since 1.1
     */
    Runnable asPartOfCurrentWork(Runnable task);

    /**
     * Runs another library's clean-up on a thread of its own, at a time when it cannot break a capture. It runs even if
     * the device is lost or gone, with the context current only while there is a driver to make it so.
     *
     * @param release what to run
     * @return its end
     */
    Completion releaseForeign(Runnable release);

    /** {@return the cache that this device's memory comes from, shared by all scopes} */
    MemoryCache cache();

    /**
     * {@return its memory that other processes can map, in this view's scope}
     *
     * @since 1.1
     */
    SharedMemory sharedMemory();

    /** {@return how many things hold its context: one for each live allocation, stream, event, graph and module} */
    long contextReferences();

    /** {@return the bytes of device and pinned memory that Hotbay has from the driver, cached ones included} */
    long outstandingBytes();
}
