package dev.hotbay.driver.cuda.internal;

import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.ExpandableSegments;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.HostRegistration;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.PeerCopies;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.shared.driver.Abilities;
import dev.hotbay.shared.driver.VendorDriver;
import java.util.Map;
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
        implements Streams, Graphs, HostRegistration, PeerCopies, ExpandableSegments {
    @ObjectClassDefinition(name = "Hotbay CUDA driver")
    @interface Config {
        @AttributeDefinition(
                description = "The path of libcuda.so.1 or its folder; if empty, it is searched for",
                required = false)
        String library() default "";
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
                HostRegistration.class, "host registration", Cuda.MEM_HOST_REGISTER, Cuda.MEM_HOST_UNREGISTER);
        abilities.optional(PeerCopies.class, "direct copies between devices", Cuda.MEMCPY_PEER_ASYNC);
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
        return new CudaRuntime(library);
    }

    @Override
    public Owned openContext(int ordinal) {
        return runtime().open(ordinal);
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
        return calls().register(
                        context,
                        Cuda.MEM_HOST_UNREGISTER,
                        Cuda.MEM_HOST_REGISTER,
                        address,
                        bytes,
                        Cuda.CU_MEMHOSTREGISTER_PORTABLE);
    }

    @Override
    public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
        // With unified addressing, the addresses say the direction.
        calls().transfer(context, Cuda.MEMCPY_ASYNC, target, source, bytes, stream);
    }

    @Override
    public void copyBetween(
            long context, long sourceContext, long source, long targetContext, long target, long bytes, long stream) {
        calls().queue(context, Cuda.MEMCPY_PEER_ASYNC, target, targetContext, source, sourceContext, bytes, stream);
    }

    @Override
    public void fill(long context, long target, byte value, long bytes, long stream) {
        calls().transfer(context, Cuda.MEMSET_D8_ASYNC, target, Byte.toUnsignedInt(value), bytes, stream);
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
        int flags = timed ? Cuda.CU_EVENT_DEFAULT : Cuda.CU_EVENT_DISABLE_TIMING;
        return calls().create(context, Cuda.EVENT_DESTROY, Cuda.EVENT_CREATE, flags);
    }

    @Override
    public void recordEvent(long context, long event, long stream) {
        calls().queue(context, Cuda.EVENT_RECORD, event, stream);
    }

    @Override
    public boolean isEventDone(long context, long event) {
        return calls().isDone(context, Cuda.EVENT_QUERY, event, Cuda.CUDA_ERROR_NOT_READY);
    }

    @Override
    public void waitForEvent(long context, long stream, long event) {
        calls().queue(context, Cuda.STREAM_WAIT_EVENT, stream, event, 0);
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
        calls().queue(context, Cuda.GRAPH_LAUNCH, graph, stream);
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
