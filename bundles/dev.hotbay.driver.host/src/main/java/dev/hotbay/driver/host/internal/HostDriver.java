package dev.hotbay.driver.host.internal;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.spi.BatchedCopies;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.ExpandableSegments;
import dev.hotbay.device.spi.ExportableMemory;
import dev.hotbay.device.spi.HostRegistration;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.ffm.NativeAccess;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.RecordedCalls;
import java.util.List;
import java.util.Map;
import org.osgi.annotation.bundle.Capability;
import org.osgi.service.component.annotations.Component;

/** The host's own memory as a device. Every call is done when it returns, and there is no context to switch. */
@Component(service = Driver.class)
// Where any driver will do, bnd picks the capability that has the most attributes.
@Capability(
        namespace = "dev.hotbay.driver",
        attribute = {"kind=host", "fallback=true"})
public final class HostDriver implements Driver, BatchedCopies, HostRegistration, ExpandableSegments, ExportableMemory {
    private static final SystemMemory MEMORY = new SystemMemory();
    private static final int CORES = Runtime.getRuntime().availableProcessors();

    /** Makes the driver, and touches nothing native yet. */
    public HostDriver() {}

    @Override
    public String kind() {
        return "host";
    }

    @Override
    public String handleFormat() {
        return "host/1";
    }

    @Override
    public List<DeviceInfo> devices() {
        String denial = NativeAccess.denial().orElse(null);
        if (denial != null) {
            throw new UnavailableException(denial);
        }
        DlDevice cpu = new DlDevice(DlDevice.CPU, 0);
        String architecture = System.getProperty("os.arch", "unknown");
        Map<String, String> properties =
                Map.of("uuid", "host", "architecture", architecture, "processors", Integer.toString(CORES));
        return List.of(new DeviceInfo("Host memory", MEMORY.total(), cpu, cpu, properties));
    }

    @Override
    public Owned openContext(int ordinal) {
        return new Owned(ordinal, RecordedCalls.NONE);
    }

    @Override
    public void withContext(long context, Runnable call) {
        call.run();
    }

    @Override
    public Runnable synchronizer(long context) {
        return RecordedCalls.NONE;
    }

    @Override
    public long freeMemory(long context) {
        return MEMORY.free();
    }

    @Override
    public Owned allocate(long context, long bytes) {
        return Bound.PAGES.allocate(bytes);
    }

    @Override
    public Owned allocatePinned(long context, long bytes) {
        return Bound.PAGES.allocateLocked(bytes);
    }

    @Override
    public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
        Bound.TRANSFERS.copy(source, target, bytes);
    }

    @Override
    public boolean copyBatch(long context, CopyKind kind, long[] sources, long[] targets, long[] sizes, long stream) {
        Bound.TRANSFERS.copy(sources, targets, sizes);
        return true;
    }

    @Override
    public void fill(long context, long target, byte value, long bytes, long stream) {
        Bound.TRANSFERS.fill(target, value, bytes);
    }

    @Override
    public Owned register(long context, long address, long bytes) {
        return Bound.PAGES.lock(address, bytes);
    }

    @Override
    public long granularity(long context) {
        return Pages.HUGE;
    }

    @Override
    public Owned reserve(long context, long bytes) {
        return Bound.PAGES.reserve(bytes);
    }

    @Override
    public Owned commit(long context, long address, long bytes) {
        return Bound.PAGES.commit(address, bytes);
    }

    @Override
    public Mapping createExportable(long context, long bytes) {
        return Bound.FILES.create(bytes);
    }

    @Override
    public Mapping importReadOnly(long context, int descriptor, long bytes) {
        return Bound.FILES.importReadOnly(descriptor, bytes);
    }

    /** Bound to the C library on first use, so that listing the device links nothing. */
    private static final class Bound {
        private static final NativeLibrary LIBC = NativeLibrary.process();
        static final Pages PAGES = new Pages(LIBC, MEMORY.total());
        static final MemoryFiles FILES = new MemoryFiles(LIBC, PAGES);
        static final Transfers TRANSFERS = new Transfers(LIBC, CORES);
    }
}
