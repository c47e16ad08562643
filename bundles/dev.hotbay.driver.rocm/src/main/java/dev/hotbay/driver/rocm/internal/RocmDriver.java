package dev.hotbay.driver.rocm.internal;

import dev.hotbay.device.spi.BatchedCopies;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.DriverTraits;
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
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.driver.Abilities;
import dev.hotbay.shared.driver.CopyBatch;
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

/** AMD GPUs, through the HIP runtime of ROCm 6 and 7. */
@Component(service = Driver.class, configurationPid = "hotbay.driver.rocm")
@Designate(ocd = RocmDriver.Config.class)
@Capability(namespace = "dev.hotbay.driver", attribute = "kind=rocm")
public final class RocmDriver extends VendorDriver<HipRuntime>
        implements Streams,
                Graphs,
                HostRegistration,
                PeerCopies,
                StridedCopies,
                BatchedCopies,
                StreamQueries,
                PointerQueries,
                DriverTraits {
    /** HIP takes only pitches below this. */
    private static final long MAX_PITCH = Integer.MAX_VALUE;

    @ObjectClassDefinition(name = "Hotbay ROCm driver")
    @interface Config {
        @AttributeDefinition(
                description = "The path of libamdhip64.so or its folder; if empty, it is searched for",
                required = false)
        String library() default "";

        @AttributeDefinition(
                description = "The path of libhiprtc.so or its folder; if empty, it is searched for",
                required = false)
        String compiler() default "";
    }

    /** Makes the driver, and loads nothing yet. */
    @Activate
    public RocmDriver(Map<String, ?> properties) {
        super(
                "rocm",
                Config.class,
                properties,
                "libamdhip64.so.7",
                "libamdhip64.so.6",
                "libamdhip64.so",
                "/opt/rocm/lib/libamdhip64.so");
    }

    @Modified
    void modified(Map<String, ?> properties) {
        configure(properties);
    }

    @Override
    protected HipRuntime bind(NativeLibrary library, Abilities abilities) {
        abilities.essential(
                Hip.INIT,
                Hip.RUNTIME_GET_VERSION,
                Hip.GET_ERROR_NAME,
                Hip.GET_LAST_ERROR,
                Hip.GET_DEVICE_COUNT,
                Hip.DEVICE_GET_NAME,
                Hip.DEVICE_GET_UUID,
                Hip.DEVICE_GET_PCI_BUS_ID,
                Hip.DEVICE_GET_ATTRIBUTE,
                Hip.DEVICE_TOTAL_MEM,
                Hip.GET_DEVICE,
                Hip.SET_DEVICE,
                Hip.DEVICE_SYNCHRONIZE,
                Hip.MEM_GET_INFO,
                Hip.MALLOC,
                Hip.FREE,
                Hip.HOST_MALLOC,
                Hip.HOST_FREE,
                Hip.MEMCPY_ASYNC,
                Hip.MEMSET_ASYNC);
        abilities.optional(
                Streams.class,
                "native streams",
                Hip.STREAM_CREATE_WITH_FLAGS,
                Hip.STREAM_DESTROY,
                Hip.STREAM_QUERY,
                Hip.STREAM_WAIT_EVENT,
                Hip.EVENT_CREATE_WITH_FLAGS,
                Hip.EVENT_DESTROY,
                Hip.EVENT_RECORD,
                Hip.EVENT_QUERY);
        abilities.optional("event timing", Hip.EVENT_ELAPSED_TIME);
        abilities.optional(
                Graphs.class,
                "native graphs",
                Hip.STREAM_BEGIN_CAPTURE,
                Hip.STREAM_END_CAPTURE,
                Hip.GRAPH_INSTANTIATE_WITH_FLAGS,
                Hip.GRAPH_DESTROY,
                Hip.GRAPH_LAUNCH,
                Hip.GRAPH_EXEC_DESTROY);
        abilities.optional(HostRegistration.class, "host registration", Hip.HOST_REGISTER, Hip.HOST_UNREGISTER);
        abilities.optional(PeerCopies.class, "direct copies between devices");
        abilities.optional(StridedCopies.class, "two-dimensional copies", Hip.MEMCPY_2D_ASYNC, Hip.MEMSET_2D_ASYNC);
        abilities.optional(BatchedCopies.class, "batched copies", Hip7.MEMCPY_BATCH_ASYNC);
        abilities.optional(PointerQueries.class, "look-up of addresses", Hip.POINTER_GET_ATTRIBUTES);
        abilities.optional(StreamQueries.class, "view of other libraries' captures", Hip.STREAM_IS_CAPTURING);
        abilities.limited("expandable segments", "this driver maps no host pages through HIP.");
        HipExports.FUNCTIONS.declare(abilities);
        HipKernels.declare(abilities);
        return new HipRuntime(library);
    }

    @Override
    protected Optional<Kernels> kernels() {
        return Optional.of(new HipKernels(new Modules(runtime(), calls()), this::path));
    }

    @Override
    protected Optional<ExportableMemory> exports() {
        return Optional.of(new HipExports(runtime()));
    }

    @Override
    public Owned openContext(int ordinal) {
        return runtime().open(ordinal);
    }

    /** {@code hipDeviceSynchronize} invalidates every capture of the process, whatever its device. */
    @Override
    public boolean capturesSpanDevices() {
        return true;
    }

    /** HIP 6 takes any event of a capturing stream for a captured one, and invalidates the capture. */
    @Override
    public boolean pollsBreakCaptures() {
        return runtime().majorVersion() == 6;
    }

    @Override
    public Runnable synchronizer(long context) {
        return calls().synchronizer(context);
    }

    @Override
    public long freeMemory(long context) {
        return calls().freeMemory(context, Hip.MEM_GET_INFO);
    }

    @Override
    public Owned allocate(long context, long bytes) {
        return calls().allocate(context, Hip.FREE, Hip.MALLOC, bytes);
    }

    @Override
    public Owned allocatePinned(long context, long bytes) {
        return calls().allocate(context, Hip.HOST_FREE, Hip.HOST_MALLOC, bytes, Hip.HIP_HOST_MALLOC_PORTABLE);
    }

    @Override
    public Owned register(long context, long address, long bytes) {
        return registerWith(context, address, bytes, 0);
    }

    @Override
    public Owned registerReadOnly(long context, long address, long bytes) {
        return registerWith(context, address, bytes, Hip.HIP_HOST_REGISTER_READ_ONLY);
    }

    @Override
    public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
        calls().transfer(context, stream, Hip.MEMCPY_ASYNC, target, source, bytes, direction(kind), stream);
    }

    /** {@code hipMemcpyPeerAsync} is this same copy without a capture hook: it would run once, and in no replay. */
    @Override
    public void copyBetween(
            long context, long sourceContext, long source, long targetContext, long target, long bytes, long stream) {
        copy(context, CopyKind.DEVICE_TO_DEVICE, source, target, bytes, stream);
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
        if (Math.max(sourcePitch, targetPitch) >= MAX_PITCH) {
            return false;
        }
        calls().queue(
                        context,
                        stream,
                        Hip.MEMCPY_2D_ASYNC,
                        target,
                        targetPitch,
                        source,
                        sourcePitch,
                        width,
                        rows,
                        direction(kind),
                        stream);
        return true;
    }

    @Override
    public boolean fillRows(long context, long target, long pitch, byte value, long width, long rows, long stream) {
        if (pitch >= MAX_PITCH) {
            return false;
        }
        // In a capture, HIP refuses rows whose last pitch would not fit in their allocation.
        int code = calls().tryQueue(
                        context,
                        stream,
                        Hip.MEMSET_2D_ASYNC,
                        target,
                        pitch,
                        Byte.toUnsignedInt(value),
                        width,
                        rows,
                        stream);
        return runtime().checkOr(Hip.MEMSET_2D_ASYNC, code, Hip.HIP_ERROR_INVALID_VALUE);
    }

    /** Without attributes, which the first release does not take, the sources are read in stream order. */
    @Override
    public boolean copyBatch(long context, CopyKind kind, long[] sources, long[] targets, long[] sizes, long stream) {
        try (CopyBatch batch = new CopyBatch(sources, targets, sizes);
                Scratch failedIndex = Scratch.take(Long.BYTES)) {
            calls().queue(
                            context,
                            stream,
                            Hip7.MEMCPY_BATCH_ASYNC,
                            batch.targets(),
                            batch.sources(),
                            batch.sizes(),
                            sizes.length,
                            0,
                            0,
                            0,
                            failedIndex.address(),
                            stream);
            return true;
        }
    }

    @Override
    public void fill(long context, long target, byte value, long bytes, long stream) {
        calls().transfer(context, stream, Hip.MEMSET_ASYNC, target, Byte.toUnsignedInt(value), bytes, stream);
    }

    @Override
    public Owned createStream(long context) {
        return calls().create(context, Hip.STREAM_DESTROY, Hip.STREAM_CREATE_WITH_FLAGS, Hip.HIP_STREAM_NON_BLOCKING);
    }

    @Override
    public boolean isStreamIdle(long context, long stream) {
        return calls().isDone(context, Hip.STREAM_QUERY, stream, Hip.HIP_ERROR_NOT_READY);
    }

    @Override
    public Owned createEvent(long context, boolean timed) {
        int flags = timed ? Hip.HIP_EVENT_DEFAULT : Hip.HIP_EVENT_DISABLE_TIMING;
        return calls().create(context, Hip.EVENT_DESTROY, Hip.EVENT_CREATE_WITH_FLAGS, flags);
    }

    @Override
    public void recordEvent(long context, long event, long stream) {
        calls().queue(context, stream, Hip.EVENT_RECORD, event, stream);
    }

    @Override
    public boolean isEventDone(long context, long event) {
        return calls().isDoneInAnyContext(Hip.EVENT_QUERY, event, Hip.HIP_ERROR_NOT_READY);
    }

    @Override
    public boolean isPerThread(long stream) {
        return stream == Hip.HIP_STREAM_PER_THREAD;
    }

    @Override
    public OptionalInt deviceOf(long address) {
        return runtime().deviceOf(address);
    }

    @Override
    public CaptureStatus captureStatus(long context, long stream) {
        return calls().captureStatus(context, stream, Hip.STREAM_IS_CAPTURING, Hip.HIP_ERROR_STREAM_CAPTURE_IMPLICIT);
    }

    @Override
    public void waitForEvent(long context, long stream, long event) {
        calls().queue(context, stream, Hip.STREAM_WAIT_EVENT, stream, event, 0);
    }

    @Override
    public long elapsedNanos(long context, long start, long end) {
        return calls().elapsedNanos(context, Hip.EVENT_ELAPSED_TIME, start, end);
    }

    @Override
    public void beginCapture(long context, long stream) {
        calls().queue(context, Hip.STREAM_BEGIN_CAPTURE, stream, Hip.HIP_STREAM_CAPTURE_MODE_RELAXED);
    }

    @Override
    public Owned endCapture(long context, long stream) {
        Owned captured = calls().endCapture(context, Hip.STREAM_END_CAPTURE, Hip.GRAPH_DESTROY, stream);
        try {
            return calls().create(
                            context, Hip.GRAPH_EXEC_DESTROY, Hip.GRAPH_INSTANTIATE_WITH_FLAGS, captured.handle(), 0);
        } finally {
            runtime().undo(captured.release());
        }
    }

    @Override
    public void launch(long context, long graph, long stream) {
        calls().queue(context, stream, Hip.GRAPH_LAUNCH, graph, stream);
    }

    private Owned registerWith(long context, long address, long bytes, int flags) {
        return calls().register(
                        context,
                        Hip.HOST_UNREGISTER,
                        Hip.HOST_REGISTER,
                        address,
                        bytes,
                        Hip.HIP_HOST_REGISTER_PORTABLE | flags);
    }

    private static int direction(CopyKind kind) {
        return switch (kind) {
            case HOST_TO_HOST -> Hip.HIP_MEMCPY_HOST_TO_HOST;
            case HOST_TO_DEVICE -> Hip.HIP_MEMCPY_HOST_TO_DEVICE;
            case DEVICE_TO_HOST -> Hip.HIP_MEMCPY_DEVICE_TO_HOST;
            case DEVICE_TO_DEVICE -> Hip.HIP_MEMCPY_DEVICE_TO_DEVICE;
        };
    }
}
