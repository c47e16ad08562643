package com.example.toy;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.dlpack.DlDevice;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.osgi.service.component.annotations.Component;

/** The least that a driver must do. Its "device memory" comes from arenas, and Hotbay adds streams and graphs. */
@Component
public final class ToyDriver implements Driver {
    private static final long CAPACITY = 4L << 30;

    private final AtomicLong used = new AtomicLong();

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
        return List.of(new DeviceInfo(
                "Toy", CAPACITY, new DlDevice(DlDevice.EXT_DEV, 0), new DlDevice(DlDevice.CPU, 0), Map.of()));
    }

    @Override
    public Owned openContext(int ordinal) {
        return new Owned(ordinal, () -> {});
    }

    @Override
    public void withContext(long context, Runnable call) {
        call.run();
    }

    @Override
    public Runnable synchronizer(long context) {
        return () -> {};
    }

    @Override
    public long freeMemory(long context) {
        return CAPACITY - used.get();
    }

    @Override
    public Owned allocate(long context, long bytes) {
        if (bytes > freeMemory(context)) {
            throw new MemoryExhaustedException("The toy device has no room for " + bytes + " bytes. Close some.");
        }
        Arena arena = Arena.ofShared();
        long address = arena.allocate(bytes, 4096).address();
        used.addAndGet(bytes);
        return new Owned(address, () -> {
            arena.close();
            used.addAndGet(-bytes);
        });
    }

    @Override
    public Owned allocatePinned(long context, long bytes) {
        return allocate(context, bytes);
    }

    @Override
    public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
        at(target, bytes).copyFrom(at(source, bytes));
    }

    @Override
    public void fill(long context, long target, byte value, long bytes, long stream) {
        at(target, bytes).fill(value);
    }

    private static MemorySegment at(long address, long bytes) {
        return MemorySegment.ofAddress(address).reinterpret(bytes);
    }
}
