package dev.hotbay.driver.rocm.internal;

import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.HostRegistration;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.PeerCopies;
import dev.hotbay.device.spi.Streams;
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

/** AMD GPUs, through the HIP runtime of ROCm 6 and 7. */
@Component(service = Driver.class, configurationPid = "hotbay.driver.rocm")
@Designate(ocd = RocmDriver.Config.class)
@Capability(namespace = "dev.hotbay.driver", attribute = "kind=rocm")
public final class RocmDriver extends VendorDriver<HipRuntime>
        implements Streams, Graphs, HostRegistration, PeerCopies {
    @ObjectClassDefinition(name = "Hotbay ROCm driver")
    @interface Config {
        @AttributeDefinition(
                description = "The path of libamdhip64.so or its folder; if empty, it is searched for",
                required = false)
        String library() default "";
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
        abilities.optional(PeerCopies.class, "direct copies between devices", Hip.MEMCPY_PEER_ASYNC);
        abilities.limited("expandable segments", "this driver maps no host pages through HIP.");
        return new HipRuntime(library);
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
        return calls().register(
                        context,
                        Hip.HOST_UNREGISTER,
                        Hip.HOST_REGISTER,
                        address,
                        bytes,
                        Hip.HIP_HOST_REGISTER_PORTABLE);
    }

    @Override
    public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
        int direction = switch (kind) {
            case HOST_TO_HOST -> Hip.HIP_MEMCPY_HOST_TO_HOST;
            case HOST_TO_DEVICE -> Hip.HIP_MEMCPY_HOST_TO_DEVICE;
            case DEVICE_TO_HOST -> Hip.HIP_MEMCPY_DEVICE_TO_HOST;
            case DEVICE_TO_DEVICE -> Hip.HIP_MEMCPY_DEVICE_TO_DEVICE;
        };
        calls().transfer(context, Hip.MEMCPY_ASYNC, target, source, bytes, direction, stream);
    }

    @Override
    public void copyBetween(
            long context, long sourceContext, long source, long targetContext, long target, long bytes, long stream) {
        calls().queue(context, Hip.MEMCPY_PEER_ASYNC, target, targetContext, source, sourceContext, bytes, stream);
    }

    @Override
    public void fill(long context, long target, byte value, long bytes, long stream) {
        calls().transfer(context, Hip.MEMSET_ASYNC, target, Byte.toUnsignedInt(value), bytes, stream);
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
        calls().queue(context, Hip.EVENT_RECORD, event, stream);
    }

    @Override
    public boolean isEventDone(long context, long event) {
        return calls().isDone(context, Hip.EVENT_QUERY, event, Hip.HIP_ERROR_NOT_READY);
    }

    @Override
    public void waitForEvent(long context, long stream, long event) {
        calls().queue(context, Hip.STREAM_WAIT_EVENT, stream, event, 0);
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
        calls().queue(context, Hip.GRAPH_LAUNCH, graph, stream);
    }
}
