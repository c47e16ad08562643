package com.example.toy;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.RecordedCalls;
import java.util.List;
import java.util.Map;
import org.osgi.service.component.annotations.Component;

/**
 * The least that a driver must do, with the C library in the place of a vendor's runtime. Hotbay adds the checks,
 * ownership, caching, streams and graphs.
 */
@Component
public final class ToyDriver implements Driver {
    private static final long CAPACITY = 4L << 30;
    private static final long ALIGNMENT = 256;

    // The C library is always there. Look for a vendor's with a LibrarySearch, and not before devices().
    private final NativeLibrary libc = NativeLibrary.process();
    private final NativeFunction memalign = libc.function(CFunction.of("memalign", ADDRESS, JAVA_LONG, JAVA_LONG));
    private final NativeFunction free = libc.function(CFunction.ofVoid("free", ADDRESS));
    private final NativeFunction memcpy = libc.function(CFunction.of("memcpy", ADDRESS, ADDRESS, ADDRESS, JAVA_LONG));
    private final NativeFunction memset = libc.function(CFunction.of("memset", ADDRESS, ADDRESS, JAVA_INT, JAVA_LONG));

    @Override
    public String kind() {
        return "toy";
    }

    @Override
    public String handleFormat() {
        return "toy/1";
    }

    @Override
    public List<DeviceInfo> devices() {
        DlDevice memory = new DlDevice(DlDevice.EXT_DEV, 0);
        DlDevice pinnedMemory = new DlDevice(DlDevice.CPU, 0);
        return List.of(new DeviceInfo("Toy", CAPACITY, memory, pinnedMemory, Map.of()));
    }

    @Override
    public Owned openContext(int ordinal) {
        return new Owned(ordinal, RecordedCalls.NONE);
    }

    @Override
    public void withContext(long context, Runnable call) {
        call.run();
    }

    /** Every call has ended when it returns, so there is nothing to wait for. */
    @Override
    public Runnable synchronizer(long context) {
        return RecordedCalls.NONE;
    }

    /** A vendor's runtime knows this figure; the C library does not. */
    @Override
    public long freeMemory(long context) {
        return CAPACITY;
    }

    /** The release is recorded, not a lambda: it may run after this bundle has gone, and must not hold its classes. */
    @Override
    public Owned allocate(long context, long bytes) {
        long address = bytes <= CAPACITY ? memalign.call(ALIGNMENT, bytes) : 0;
        if (address == 0) {
            throw new MemoryExhaustedException("The toy has no room for " + bytes + " bytes. Ask for fewer.");
        }
        return new Owned(address, RecordedCalls.NONE.then(free, address));
    }

    @Override
    public Owned allocatePinned(long context, long bytes) {
        return allocate(context, bytes);
    }

    @Override
    public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
        memcpy.call(target, source, bytes);
    }

    @Override
    public void fill(long context, long target, byte value, long bytes, long stream) {
        memset.call(target, value, bytes);
    }
}
