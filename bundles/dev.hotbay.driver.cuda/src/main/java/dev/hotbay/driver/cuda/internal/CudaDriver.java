package dev.hotbay.driver.cuda.internal;

import dev.hotbay.core.HotbayException;
import dev.hotbay.device.spi.BatchedCopies;
import dev.hotbay.device.spi.BlockingWaits;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.DriverTraits;
import dev.hotbay.device.spi.ExpandableSegments;
import dev.hotbay.device.spi.ExportableMemory;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.HostRegistration;
import dev.hotbay.device.spi.Kernels;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.PeerCopies;
import dev.hotbay.device.spi.PointerQueries;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.device.spi.StridedCopies;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.shared.driver.Abilities;
import dev.hotbay.shared.driver.ContextGuard;
import dev.hotbay.shared.driver.VendorDriver;
import dev.hotbay.shared.kernel.Modules;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.osgi.annotation.bundle.Capability;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.Designate;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/** NVIDIA GPUs, through the driver API of CUDA 12 and 13. */
@Component(service = Driver.class, configurationPid = "hotbay.driver.cuda")
@Designate(ocd = CudaDriver.Config.class)
@Capability(namespace = "dev.hotbay.driver", attribute = "kind=cuda")
public final class CudaDriver extends VendorDriver<CudaRuntime>
        implements Streams,
                Graphs,
                HostRegistration,
                PeerCopies,
                ExpandableSegments,
                StridedCopies,
                BatchedCopies,
                BlockingWaits,
                StreamQueries,
                PointerQueries,
                DriverTraits {
    private final PeerAccess peers = new PeerAccess();

    @ObjectClassDefinition(name = "Hotbay CUDA driver")
    @interface Config {
        @AttributeDefinition(
                description = "The path of libcuda.so.1 or its folder; if empty, it is searched for",
                required = false)
        String library() default "";

        @AttributeDefinition(
                description = "The path of libnvrtc.so or its folder; if empty, it is searched for",
                required = false)
        String compiler() default "";
    }

    /** Makes the driver, and loads nothing yet. */
    @Activate
    public CudaDriver(Map<String, ?> properties) {
        super("cuda", Config.class, properties, "libcuda.so.1");
    }

    @Modified
    void modified(Map<String, ?> properties) {
        configure(properties);
    }

    @Override
    protected CudaRuntime bind(NativeLibrary library, Abilities abilities) {
        abilities.essential(
                Cuda.INIT,
                Cuda.DRIVER_GET_VERSION,
                Cuda.GET_ERROR_NAME,
                Cuda.DEVICE_GET_COUNT,
                Cuda.DEVICE_GET,
                Cuda.DEVICE_GET_NAME,
                Cuda.DEVICE_GET_UUID,
                Cuda.DEVICE_GET_ATTRIBUTE,
                Cuda.DEVICE_TOTAL_MEM,
                Cuda.DEVICE_PRIMARY_CTX_RETAIN,
                Cuda.DEVICE_PRIMARY_CTX_RELEASE,
                Cuda.CTX_GET_CURRENT,
                Cuda.CTX_PUSH_CURRENT,
                Cuda.CTX_POP_CURRENT,
                Cuda.CTX_SYNCHRONIZE,
                Cuda.MEM_GET_INFO,
                Cuda.MEM_ALLOC,
                Cuda.MEM_FREE,
                Cuda.MEM_HOST_ALLOC,
                Cuda.MEM_FREE_HOST,
                Cuda.MEMCPY_ASYNC,
                Cuda.MEMSET_D8_ASYNC);
        abilities.optional(
                Streams.class,
                "native streams",
                Cuda.STREAM_CREATE,
                Cuda.STREAM_DESTROY,
                Cuda.STREAM_QUERY,
                Cuda.STREAM_WAIT_EVENT,
                Cuda.EVENT_CREATE,
                Cuda.EVENT_DESTROY,
                Cuda.EVENT_RECORD,
                Cuda.EVENT_QUERY);
        abilities.optional("event timing", elapsedTime(library));
        abilities.optional(
                Graphs.class,
                "native graphs",
                Cuda.STREAM_BEGIN_CAPTURE,
                Cuda.STREAM_END_CAPTURE,
                Cuda.GRAPH_INSTANTIATE_WITH_FLAGS,
                Cuda.GRAPH_DESTROY,
                Cuda.GRAPH_LAUNCH,
                Cuda.GRAPH_EXEC_DESTROY);
        abilities.optional(
                HostRegistration.class,
                "host registration",
                Cuda.CTX_GET_DEVICE,
                Cuda.MEM_HOST_REGISTER,
                Cuda.MEM_HOST_UNREGISTER);
        abilities.optional(
                PeerCopies.class, "direct copies between devices", Cuda.MEMCPY_PEER_ASYNC, Cuda.CTX_ENABLE_PEER_ACCESS);
        abilities.optional(StridedCopies.class, "two-dimensional copies", Cuda.MEMCPY_2D_ASYNC, Cuda.MEMSET_D2D8_ASYNC);
        abilities.optional(BatchedCopies.class, "batched copies", Cuda.MEMCPY_BATCH_ASYNC);
        abilities.optional(BlockingWaits.class, "blocking waits", Cuda.EVENT_SYNCHRONIZE);
        abilities.optional(PointerQueries.class, "look-up of addresses", Cuda.POINTER_GET_ATTRIBUTES);
        abilities.optional(StreamQueries.class, "view of other libraries' captures", Cuda.STREAM_IS_CAPTURING);
        abilities.optional(
                ExpandableSegments.class,
                "expandable segments",
                Cuda.CTX_GET_DEVICE,
                Cuda.MEM_GET_ALLOCATION_GRANULARITY,
                Cuda.MEM_ADDRESS_RESERVE,
                Cuda.MEM_ADDRESS_FREE,
                Cuda.MEM_CREATE,
                Cuda.MEM_RELEASE,
                Cuda.MEM_MAP,
                Cuda.MEM_UNMAP,
                Cuda.MEM_SET_ACCESS);
        CudaExports.FUNCTIONS.declare(abilities);
        CudaKernels.declare(abilities);
        return new CudaRuntime(library);
    }

    @Override
    protected Optional<Kernels> kernels() {
        return Optional.of(new CudaKernels(new Modules(runtime(), calls()), this::path));
    }

    @Override
    protected Optional<ExportableMemory> exports() {
        return Optional.of(new CudaExports(runtime()));
    }

    @Override
    public Owned openContext(int ordinal) {
        Owned context = runtime().open(ordinal);
        peers.forget(context.handle());
        return context;
    }

    /** {@code cuStreamWaitEvent} takes an event of any context. */
    @Override
    public boolean eventsSpanDevices() {
        return true;
    }

    @Override
    public Runnable synchronizer(long context) {
        return calls().synchronizer(context);
    }

    @Override
    public long freeMemory(long context) {
        return calls().freeMemory(context, Cuda.MEM_GET_INFO);
    }

    @Override
    public Owned allocate(long context, long bytes) {
        return calls().allocate(context, Cuda.MEM_FREE, Cuda.MEM_ALLOC, bytes);
    }

    @Override
    public Owned allocatePinned(long context, long bytes) {
        return calls().allocate(context, Cuda.MEM_FREE_HOST, Cuda.MEM_HOST_ALLOC, bytes, Cuda.CU_MEMHOSTALLOC_PORTABLE);
    }

    @Override
    public Owned register(long context, long address, long bytes) {
        return registerWith(context, address, bytes, 0);
    }

    /** A mapping without write access needs its flag. A device that refuses the flag can still lock writable pages. */
    @Override
    public Owned registerReadOnly(long context, long address, long bytes) {
        try (ContextGuard _ = runtime().enter(context)) {
            int device = runtime().getInt(Cuda.CTX_GET_DEVICE);
            int supported = runtime()
                    .getInt(
                            Cuda.DEVICE_GET_ATTRIBUTE,
                            Cuda.CU_DEVICE_ATTRIBUTE_READ_ONLY_HOST_REGISTER_SUPPORTED,
                            device);
            return registerWith(context, address, bytes, supported == 0 ? 0 : Cuda.CU_MEMHOSTREGISTER_READ_ONLY);
        }
    }

    @Override
    public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
        // With unified addressing, the addresses say the direction.
        calls().transfer(context, stream, Cuda.MEMCPY_ASYNC, target, source, bytes, stream);
    }

    @Override
    public void copyBetween(
            long context, long sourceContext, long source, long targetContext, long target, long bytes, long stream) {
        long peer = context == sourceContext ? targetContext : sourceContext;
        if (peer == context || peers.enable(runtime(), context, peer)) {
            // Unlike the call for peers, the ordinary copy can be captured.
            calls().queue(context, stream, Cuda.MEMCPY_ASYNC, target, source, bytes, stream);
        } else {
            calls().queue(
                            context,
                            stream,
                            Cuda.MEMCPY_PEER_ASYNC,
                            target,
                            targetContext,
                            source,
                            sourceContext,
                            bytes,
                            stream);
        }
    }

    @Override
    public boolean copyRows(
            long context,
            CopyKind kind,
            long source,
            long sourcePitch,
            long target,
            long targetPitch,
            long width,
            long rows,
            long stream) {
        return copies(context, stream).copyRows(source, sourcePitch, target, targetPitch, width, rows);
    }

    @Override
    public boolean fillRows(long context, long target, long pitch, byte value, long width, long rows, long stream) {
        return copies(context, stream).fillRows(target, pitch, value, width, rows);
    }

    @Override
    public boolean copyBatch(long context, CopyKind kind, long[] sources, long[] targets, long[] sizes, long stream) {
        return copies(context, stream).copyBatch(sources, targets, sizes);
    }

    @Override
    public void fill(long context, long target, byte value, long bytes, long stream) {
        calls().transfer(context, stream, Cuda.MEMSET_D8_ASYNC, target, Byte.toUnsignedInt(value), bytes, stream);
    }

    @Override
    public Owned createStream(long context) {
        return calls().create(context, Cuda.STREAM_DESTROY, Cuda.STREAM_CREATE, Cuda.CU_STREAM_NON_BLOCKING);
    }

    @Override
    public boolean isStreamIdle(long context, long stream) {
        return calls().isDone(context, Cuda.STREAM_QUERY, stream, Cuda.CUDA_ERROR_NOT_READY);
    }

    @Override
    public Owned createEvent(long context, boolean timed) {
        // cuEventSynchronize spins on an event without the first flag.
        int flags = Cuda.CU_EVENT_BLOCKING_SYNC | (timed ? 0 : Cuda.CU_EVENT_DISABLE_TIMING);
        return calls().create(context, Cuda.EVENT_DESTROY, Cuda.EVENT_CREATE, flags);
    }

    @Override
    public void recordEvent(long context, long event, long stream) {
        calls().queue(context, stream, Cuda.EVENT_RECORD, event, stream);
    }

    @Override
    public boolean isEventDone(long context, long event) {
        try {
            return calls().isDoneInAnyContext(Cuda.EVENT_QUERY, event, Cuda.CUDA_ERROR_NOT_READY);
        } catch (HotbayException failure) {
            // cuda.h rules this code out for the query, but not for the exchange of capture modes around it.
            if (failure.code().orElse(0) != Cuda.CUDA_ERROR_INVALID_CONTEXT) {
                throw failure;
            }
            return calls().isDone(context, Cuda.EVENT_QUERY, event, Cuda.CUDA_ERROR_NOT_READY);
        }
    }

    /** In the relaxed mode, only an event that was recorded inside a capture can disturb one. */
    @Override
    public void awaitEvent(long context, long event) {
        calls().relaxed(context, Cuda.EVENT_SYNCHRONIZE, event);
    }

    @Override
    public boolean isPerThread(long stream) {
        return stream == Cuda.CU_STREAM_PER_THREAD;
    }

    @Override
    public OptionalInt deviceOf(long address) {
        return runtime().deviceOf(address);
    }

    @Override
    public CaptureStatus captureStatus(long context, long stream) {
        return calls().captureStatus(
                        context, stream, Cuda.STREAM_IS_CAPTURING, Cuda.CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }

    @Override
    public void waitForEvent(long context, long stream, long event) {
        calls().queue(context, stream, Cuda.STREAM_WAIT_EVENT, stream, event, 0);
    }

    @Override
    public long elapsedNanos(long context, long start, long end) {
        return calls().elapsedNanos(context, elapsedTime(runtime().library()), start, end);
    }

    @Override
    public void beginCapture(long context, long stream) {
        calls().queue(context, Cuda.STREAM_BEGIN_CAPTURE, stream, Cuda.CU_STREAM_CAPTURE_MODE_RELAXED);
    }

    @Override
    public Owned endCapture(long context, long stream) {
        Owned captured = calls().endCapture(context, Cuda.STREAM_END_CAPTURE, Cuda.GRAPH_DESTROY, stream);
        try {
            return calls().create(
                            context, Cuda.GRAPH_EXEC_DESTROY, Cuda.GRAPH_INSTANTIATE_WITH_FLAGS, captured.handle(), 0);
        } finally {
            runtime().undo(captured.release());
        }
    }

    @Override
    public void launch(long context, long graph, long stream) {
        calls().queue(context, stream, Cuda.GRAPH_LAUNCH, graph, stream);
    }

    @Override
    public long granularity(long context) {
        return segments(context).granularity();
    }

    @Override
    public Owned reserve(long context, long bytes) {
        return segments(context).reserve(bytes);
    }

    @Override
    public Owned commit(long context, long address, long bytes) {
        return segments(context).commit(address, bytes);
    }

    private Owned registerWith(long context, long address, long bytes, int flags) {
        return calls().register(
                        context,
                        Cuda.MEM_HOST_UNREGISTER,
                        Cuda.MEM_HOST_REGISTER,
                        address,
                        bytes,
                        Cuda.CU_MEMHOSTREGISTER_PORTABLE | flags);
    }

    private CudaCopies copies(long context, long stream) {
        return new CudaCopies(runtime(), calls(), context, stream);
    }

    private CudaSegments segments(long context) {
        return new CudaSegments(runtime(), calls(), context);
    }

    /** The second version came with CUDA 12.8. */
    private static CFunction elapsedTime(NativeLibrary library) {
        return library.find(Cuda.EVENT_ELAPSED_TIME_V2).isPresent()
                ? Cuda.EVENT_ELAPSED_TIME_V2
                : Cuda.EVENT_ELAPSED_TIME;
    }
}
