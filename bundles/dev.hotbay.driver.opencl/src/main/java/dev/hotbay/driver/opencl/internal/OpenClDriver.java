package dev.hotbay.driver.opencl.internal;

import dev.hotbay.device.spi.BlockingWaits;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.DriverTraits;
import dev.hotbay.device.spi.Kernels;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.driver.Abilities;
import dev.hotbay.shared.driver.VendorDriver;
import java.util.Map;
import java.util.Optional;
import org.osgi.annotation.bundle.Capability;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.Designate;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/**
 * OpenCL devices with shared virtual memory, through the ICD loader.
 *
 * <p>It offers no graphs. OpenCL's command buffers record through calls of their own, so another library's work would
 * run once and never be replayed, which Hotbay's software graphs get right.
 */
@Component(service = Driver.class, configurationPid = "hotbay.driver.opencl")
@Designate(ocd = OpenClDriver.Config.class)
@Capability(namespace = "dev.hotbay.driver", attribute = "kind=opencl")
public final class OpenClDriver extends VendorDriver<OpenClRuntime> implements Streams, BlockingWaits, DriverTraits {
    @ObjectClassDefinition(name = "Hotbay OpenCL driver")
    @interface Config {
        @AttributeDefinition(
                description = "The path of the loader, libOpenCL.so.1, or its folder; if empty, it is searched for",
                required = false)
        String library() default "";
    }

    /** Makes the driver, and loads nothing yet. */
    @Activate
    public OpenClDriver(Map<String, ?> properties) {
        super("opencl", Config.class, properties, "libOpenCL.so.1");
    }

    @Modified
    void modified(Map<String, ?> properties) {
        configure(properties);
    }

    @Override
    protected OpenClRuntime bind(NativeLibrary library, Abilities abilities) {
        // A loader has all of a version's functions or none, and these are the first of 1.0 and of 2.0.
        abilities.essential(Cl.GET_PLATFORM_IDS, Cl.SVM_ALLOC, Cl.CREATE_COMMAND_QUEUE_WITH_PROPERTIES);
        return new OpenClRuntime(library);
    }

    @Override
    protected void probe(OpenClRuntime runtime, Abilities abilities) {
        if (!runtime.waitsWithoutSpinning()) {
            abilities.withdraw(BlockingWaits.class, "blocking waits", "only PoCL's are known not to spin.");
        }
    }

    @Override
    protected Optional<Kernels> kernels() {
        return Optional.of(new OpenClKernels(runtime()));
    }

    /** A runtime on the CPU must not displace the host, nor a GPU's second driver its first. */
    @Override
    public boolean isDefaultCandidate() {
        return false;
    }

    @Override
    public Owned openContext(int ordinal) {
        return runtime().open(ordinal);
    }

    @Override
    public Runnable synchronizer(long context) {
        return state(context).synchronizer();
    }

    /** OpenCL cannot tell. The question also tests a context, so the runtime is asked another. */
    @Override
    public long freeMemory(long context) {
        runtime().number(Cl.GET_CONTEXT_INFO, state(context).context(), Cl.CL_CONTEXT_REFERENCE_COUNT);
        return -1;
    }

    @Override
    public Owned allocate(long context, long bytes) {
        return new OpenClMemory(runtime(), state(context)).allocate(bytes);
    }

    @Override
    public Owned allocatePinned(long context, long bytes) {
        return new OpenClMemory(runtime(), state(context)).allocatePinned(bytes);
    }

    @Override
    public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
        // The addresses say the direction.
        runtime().enqueue(Cl.ENQUEUE_SVM_MEMCPY, stream, Cl.CL_FALSE, target, source, bytes, 0, 0, 0);
    }

    @Override
    public void fill(long context, long target, byte value, long bytes, long stream) {
        try (Scratch pattern = Scratch.take(Integer.BYTES)) {
            pattern.setInt(0, value);
            runtime().enqueue(Cl.ENQUEUE_SVM_MEM_FILL, stream, target, pattern.address(), 1, bytes, 0, 0, 0);
        }
    }

    @Override
    public Owned createStream(long context) {
        return state(context).takeQueue();
    }

    @Override
    public boolean isStreamIdle(long context, long stream) {
        return events(context).isIdle(stream);
    }

    @Override
    public Owned createEvent(long context, boolean timed) {
        return events(context).create();
    }

    @Override
    public void recordEvent(long context, long event, long stream) {
        events(context).record(event, stream);
    }

    @Override
    public boolean isEventDone(long context, long event) {
        return events(context).isDone(event);
    }

    @Override
    public void waitForEvent(long context, long stream, long event) {
        events(context).makeWait(stream, event);
    }

    @Override
    public void awaitEvent(long context, long event) {
        events(context).await(event);
    }

    @Override
    public long elapsedNanos(long context, long start, long end) {
        return events(context).elapsedNanos(start, end);
    }

    private ContextState state(long context) {
        return new ContextState(runtime(), context);
    }

    private Events events(long context) {
        return new Events(runtime(), state(context));
    }
}
