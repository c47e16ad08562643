package dev.hotbay.driver.ascend.internal;

import dev.hotbay.core.HotbayException;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.DriverTraits;
import dev.hotbay.device.spi.ExpandableSegments;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.HostRegistration;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.device.spi.StridedCopies;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.driver.Abilities;
import dev.hotbay.shared.driver.ContextCalls;
import dev.hotbay.shared.driver.VendorDriver;
import java.util.Map;
import org.osgi.annotation.bundle.Capability;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.Designate;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/** Ascend NPUs, through AscendCL. */
@Component(service = Driver.class, configurationPid = "hotbay.driver.ascend")
@Designate(ocd = AscendDriver.Config.class)
@Capability(namespace = "dev.hotbay.driver", attribute = "kind=ascend")
public final class AscendDriver extends VendorDriver<AclRuntime>
        implements Streams, Graphs, HostRegistration, ExpandableSegments, StridedCopies, StreamQueries, DriverTraits {
    private static final long PAGE_BYTES = 4096;
    private static final long PADDING_BYTES = 32;
    private static final String GRAPHS = "native graphs";
    private static final String REGISTRATION = "host registration";
    private static final String QUERIES = "view of other libraries' captures";

    @ObjectClassDefinition(name = "Hotbay Ascend driver")
    @interface Config {
        @AttributeDefinition(
                description = "The path of libascendcl.so or its folder; if empty, it is searched for",
                required = false)
        String library() default "";
    }

    /** Makes the driver, and loads nothing yet. */
    @Activate
    public AscendDriver(Map<String, ?> properties) {
        super(
                "ascend",
                Config.class,
                properties,
                "libascendcl.so",
                "/usr/local/Ascend/cann/lib64/libascendcl.so",
                "/usr/local/Ascend/ascend-toolkit/latest/lib64/libascendcl.so");
    }

    @Modified
    void modified(Map<String, ?> properties) {
        configure(properties);
    }

    @Override
    protected AclRuntime bind(NativeLibrary library, Abilities abilities) {
        abilities.essential(
                Acl.INIT,
                Acl.GET_VERSION,
                Acl.GET_DEVICE_COUNT,
                Acl.GET_SOC_NAME,
                Acl.SET_DEVICE,
                Acl.RESET_DEVICE,
                Acl.GET_CURRENT_CONTEXT,
                Acl.SET_CURRENT_CONTEXT,
                Acl.SYNCHRONIZE_DEVICE,
                Acl.SYNCHRONIZE_STREAM,
                Acl.GET_MEM_INFO,
                Acl.MALLOC,
                Acl.FREE,
                Acl.MALLOC_HOST,
                Acl.FREE_HOST,
                Acl.MEMCPY_ASYNC,
                Acl.MEMSET_ASYNC);
        abilities.optional(
                Streams.class,
                "native streams",
                Acl.CREATE_STREAM,
                Acl.DESTROY_STREAM,
                Acl.STREAM_QUERY,
                Acl.STREAM_WAIT_EVENT,
                Acl.CREATE_EVENT_EX_WITH_FLAG,
                Acl.DESTROY_EVENT,
                Acl.RECORD_EVENT,
                Acl.QUERY_EVENT_STATUS);
        abilities.optional("report of failed tasks", Acl.SET_STREAM_FAILURE_MODE);
        abilities.optional("event timing", Acl.EVENT_ELAPSED_TIME);
        abilities.optional(
                Graphs.class, GRAPHS, Acl.RI_CAPTURE_BEGIN, Acl.RI_CAPTURE_END, Acl.RI_EXECUTE_ASYNC, Acl.RI_DESTROY);
        abilities.optional(HostRegistration.class, REGISTRATION, Acl.HOST_REGISTER, Acl.HOST_UNREGISTER);
        abilities.optional(
                ExpandableSegments.class,
                "expandable segments",
                Acl.MEM_GET_ALLOCATION_GRANULARITY,
                Acl.RESERVE_MEM_ADDRESS,
                Acl.RELEASE_MEM_ADDRESS,
                Acl.MALLOC_PHYSICAL,
                Acl.FREE_PHYSICAL,
                Acl.MAP_MEM,
                Acl.UNMAP_MEM);
        abilities.optional(StridedCopies.class, "two-dimensional copies", Acl.MEMCPY_2D_ASYNC);
        abilities.optional(StreamQueries.class, QUERIES, Acl.RI_CAPTURE_GET_INFO);
        abilities.limited(
                "direct copies between devices", "AscendCL allows them only between some, so all go through the host.");
        return new AclRuntime(library);
    }

    @Override
    protected void probe(AclRuntime runtime, Abilities abilities) {
        if (!runtime.probeGraphs()) {
            String reason = "this chip cannot capture with this release of CANN.";
            abilities.withdraw(Graphs.class, GRAPHS, reason);
            abilities.withdraw(StreamQueries.class, QUERIES, reason);
        }
        // Up to Linux 5.10, AscendCL takes pages that it did not allocate, and faults on them later.
        String linux = System.getProperty("os.version", "");
        if (linux.matches("([0-4]\\.\\d+|5\\.(\\d|10))(\\D.*)?")) {
            abilities.withdraw(
                    HostRegistration.class,
                    REGISTRATION,
                    "AscendCL needs a Linux later than 5.10, and this is " + linux + ".");
        }
    }

    /** {@code aclrtMalloc} adds this much to every block, and operators count on it. */
    @Override
    public long blockPadding() {
        return PADDING_BYTES;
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
        return calls().freeMemory(context, Acl.GET_MEM_INFO, Acl.ACL_HBM_MEM);
    }

    @Override
    public Owned allocate(long context, long bytes) {
        return calls().allocate(context, Acl.FREE, Acl.MALLOC, bytes, Acl.ACL_MEM_MALLOC_HUGE_FIRST);
    }

    @Override
    public Owned allocatePinned(long context, long bytes) {
        return calls().allocate(context, Acl.FREE_HOST, Acl.MALLOC_HOST, bytes);
    }

    @Override
    public Owned register(long context, long address, long bytes) {
        // The runtime requires this, and does not check it.
        if (address % PAGE_BYTES != 0) {
            throw new IllegalArgumentException("Cannot pin the memory at 0x" + Long.toHexString(address)
                    + ": AscendCL needs it aligned to 4,096 bytes. Align it, or use Device.allocatePinned.");
        }
        return calls().register(
                        context, Acl.HOST_UNREGISTER, Acl.HOST_REGISTER, address, bytes, Acl.ACL_HOST_REG_PINNED);
    }

    @Override
    public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
        copies(context, stream).copy(kind, source, target, bytes);
    }

    @Override
    public void fill(long context, long target, byte value, long bytes, long stream) {
        copies(context, stream).fill(target, value, bytes);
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
        return copies(context, stream).copyRows(kind, source, sourcePitch, target, targetPitch, width, rows);
    }

    /** AscendCL has no two-dimensional fill. */
    @Override
    public boolean fillRows(long context, long target, long pitch, byte value, long width, long rows, long stream) {
        return false;
    }

    @Override
    public boolean isPerThread(long stream) {
        return false;
    }

    @Override
    public CaptureStatus captureStatus(long context, long stream) {
        if (stream == 0) {
            // The default stream can neither be captured nor be asked.
            return CaptureStatus.NONE;
        }
        try (Scratch out = Scratch.take(Integer.BYTES)) {
            calls().queue(context, stream, Acl.RI_CAPTURE_GET_INFO, stream, out.address(), 0);
            return ContextCalls.captureStatus(out.getInt(0));
        }
    }

    @Override
    public Owned createStream(long context) {
        Owned stream = calls().create(context, Acl.DESTROY_STREAM, Acl.CREATE_STREAM);
        try {
            stopOnFailure(context, stream.handle());
            return stream;
        } catch (HotbayException failure) {
            runtime().undo(stream.release());
            throw failure;
        }
    }

    @Override
    public boolean isStreamIdle(long context, long stream) {
        return status(context, Acl.STREAM_QUERY, stream) == Acl.ACL_STREAM_STATUS_COMPLETE;
    }

    @Override
    public Owned createEvent(long context, boolean timed) {
        int flags = Acl.ACL_EVENT_SYNC | Acl.ACL_EVENT_CAPTURE_STREAM_PROGRESS | (timed ? Acl.ACL_EVENT_TIME_LINE : 0);
        return calls().create(context, Acl.DESTROY_EVENT, Acl.CREATE_EVENT_EX_WITH_FLAG, flags);
    }

    @Override
    public void recordEvent(long context, long event, long stream) {
        calls().queue(context, stream, Acl.RECORD_EVENT, event, stream);
    }

    @Override
    public boolean isEventDone(long context, long event) {
        return status(context, Acl.QUERY_EVENT_STATUS, event) == Acl.ACL_EVENT_RECORDED_STATUS_COMPLETE;
    }

    @Override
    public void waitForEvent(long context, long stream, long event) {
        calls().queue(context, stream, Acl.STREAM_WAIT_EVENT, stream, event);
    }

    @Override
    public long elapsedNanos(long context, long start, long end) {
        return calls().elapsedNanos(context, Acl.EVENT_ELAPSED_TIME, start, end);
    }

    @Override
    public void beginCapture(long context, long stream) {
        calls().queue(context, Acl.RI_CAPTURE_BEGIN, stream, Acl.ACL_MODEL_RI_CAPTURE_MODE_RELAXED);
    }

    @Override
    public Owned endCapture(long context, long stream) {
        return calls().endCapture(context, Acl.RI_CAPTURE_END, Acl.RI_DESTROY, stream);
    }

    @Override
    public void launch(long context, long graph, long stream) {
        calls().queue(context, stream, Acl.RI_EXECUTE_ASYNC, graph, stream);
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

    private AclCopies copies(long context, long stream) {
        return new AclCopies(runtime(), calls(), context, stream);
    }

    private AclSegments segments(long context) {
        return new AclSegments(runtime(), calls(), context);
    }

    /** By default a stream goes on after a failed task, and no poll ever hears of it. Some chips have no other mode. */
    private void stopOnFailure(long context, long stream) {
        if (runtime().library().find(Acl.SET_STREAM_FAILURE_MODE).isPresent()) {
            int code = calls().tryRelaxed(context, Acl.SET_STREAM_FAILURE_MODE, stream, Acl.ACL_STOP_ON_FAILURE);
            if (code != AclErrors.ACL_ERROR_RT_FEATURE_NOT_SUPPORT) {
                runtime().check(Acl.SET_STREAM_FAILURE_MODE, code);
            }
        }
    }

    private int status(long context, CFunction query, long handle) {
        try (Scratch out = Scratch.take(Integer.BYTES)) {
            calls().relaxed(context, query, handle, out.address());
            return out.getInt(0);
        }
    }
}
