package dev.hotbay.device.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.GraphPool;
import dev.hotbay.device.MemoryCache;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.internal.cache.CachingAllocator;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.dlpack.ManagedTensor;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A device as one scope sees it. */
final class DeviceView implements Device {
    final DeviceCore core;
    final OwnerScope scope;

    DeviceView(DeviceCore core, OwnerScope scope) {
        this.core = core;
        this.scope = scope;
    }

    static DeviceView of(Device device) {
        if (device instanceof DeviceView view) {
            return view;
        }
        throw new IllegalArgumentException(device + " is not one of this Hotbay's devices.");
    }

    @Override
    public String id() {
        return core.id;
    }

    @Override
    public String kind() {
        return core.context.link.kind;
    }

    @Override
    public int ordinal() {
        return core.ordinal;
    }

    @Override
    public String name() {
        return core.info.name();
    }

    @Override
    public Map<String, String> properties() {
        return core.info.properties();
    }

    @Override
    public DlDevice dlpackDevice() {
        return core.info.memory();
    }

    @Override
    public boolean isHost() {
        return core.host;
    }

    @Override
    public DeviceState state() {
        return core.context.state();
    }

    @Override
    public long totalMemory() {
        return core.info.totalMemory();
    }

    @Override
    public long freeMemory() {
        core.context.checkReady();
        return core.context.call((revision, context) -> revision.driver.freeMemory(context));
    }

    @Override
    public Scope scope() {
        return scope;
    }

    @Override
    public DeviceView in(Scope other) {
        return new DeviceView(core, OwnerScope.of(other));
    }

    @Override
    public Buffer allocate(long bytes) {
        return allocate(core.memory, bytes);
    }

    @Override
    public Buffer allocateZeroed(long bytes) {
        return initialized(bytes, buffer -> buffer.fill((byte) 0));
    }

    @Override
    public Buffer upload(MemorySegment data) {
        return initialized(data.byteSize(), buffer -> buffer.write(data));
    }

    @Override
    public Tensor allocate(DataType type, long... shape) {
        Layout layout = Layout.dense(type, shape);
        Allocation allocation = take(core.memory, layout.byteSize());
        return new TensorHandle(this, allocation, Lease.of(allocation), allocation.address, layout, false);
    }

    @Override
    public Buffer allocatePinned(long bytes) {
        PinnedCache pool = core.pinnedPool;
        return allocate(pool != null ? pool.allocator : core.staging, bytes);
    }

    @Override
    public Tensor importTensor(ManagedTensor tensor) {
        return Imports.tensor(this, tensor.move());
    }

    @Override
    public Buffer wrapUnchecked(long address, long bytes, MemoryKind kind, Runnable release) {
        return Imports.buffer(this, address, bytes, kind, release);
    }

    @Override
    public DeviceStream newStream() {
        return new StreamHandle(this, WorkQueue.create(core, scope.name()));
    }

    @Override
    public DeviceStream wrapStreamUnchecked(long handle) {
        if (!core.nativeStreams && handle != 0) {
            throw new IllegalArgumentException(core.id + " has no vendor streams to wrap. Use newStream().");
        }
        return new StreamHandle(this, WorkQueue.wrap(core, scope.name(), handle));
    }

    @Override
    public GraphPool newGraphPool() {
        return new PrivatePool(core);
    }

    @Override
    public void synchronize() {
        core.queues.forEach(WorkQueue::awaitQueued);
    }

    @Override
    public void runForeign(Runnable call) {
        core.context.checkReady();
        core.runtime.background.runOnPlatformThread(() -> withContext(call));
    }

    @Override
    public Completion releaseForeign(Runnable release) {
        return Completion.of(CompletableFuture.runAsync(
                () -> releaseWithContextIfAny(release), task -> core.reaper.foreign(task, false)));
    }

    @Override
    public MemoryCache cache() {
        return new MemoryCache() {
            @Override
            public CacheStats stats() {
                return core.memory.stats();
            }

            @Override
            public void emptyCache() {
                core.memory.emptyCache();
                core.staging.emptyCache();
            }

            @Override
            public void resetPeakStats() {
                core.memory.resetPeakStats();
            }

            @Override
            public void resetAccumulatedStats() {
                core.memory.resetAccumulatedStats();
            }
        };
    }

    @Override
    public long contextReferences() {
        return core.references.sum();
    }

    @Override
    public long outstandingBytes() {
        core.reaper.awaitQueued();
        return core.context.outstandingBytes();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof DeviceView view && view.core == core;
    }

    @Override
    public int hashCode() {
        return core.id.hashCode();
    }

    @Override
    public String toString() {
        return core.id;
    }

    BufferHandle allocate(CachingAllocator cache, long bytes) {
        return new BufferHandle(this, take(cache, bytes));
    }

    Tracked track(AutoCloseable handle, AutoCloseable resource, String what) {
        return track(handle, resource, what, 0);
    }

    /** Makes a stream, event, capture or graph the scope's, and one reference to the context. */
    Tracked track(AutoCloseable handle, AutoCloseable resource, String what, long bytes) {
        core.references.add(1);
        Lease once = Lease.of(() -> {
            OwnerScope.closeLogged(resource);
            core.references.add(-1);
        });
        return scope.track(handle, once, core, what, bytes);
    }

    void untrack(Tracked record) {
        if (record.forget()) {
            OwnerScope.closeLogged(record.resource);
        }
    }

    private Allocation take(CachingAllocator cache, long bytes) {
        AllocationEvent event = new AllocationEvent();
        event.begin();
        Allocation allocation = Allocation.cached(core, cache, scope, bytes);
        event.report(allocation, scope);
        return allocation;
    }

    private Buffer initialized(long bytes, Consumer<Buffer> initialize) {
        Buffer buffer = allocate(bytes);
        try {
            initialize.accept(buffer);
            return buffer;
        } catch (RuntimeException | Error e) {
            buffer.close();
            throw e;
        }
    }

    private void withContext(Runnable call) {
        core.context.run((revision, context, _) -> revision.driver.withContext(context, call), 0, Work.Sort.FOREIGN);
    }

    private void releaseWithContextIfAny(Runnable release) {
        Lease pending = Lease.of(release);
        try {
            withContext(pending::close);
        } catch (HotbayException e) {
            if (!pending.isOpen()) {
                throw e;
            }
            pending.close(); // There is no context to be had, and the release must still run.
        }
    }

    @Override
    public Runnable asPartOfCurrentWork(Runnable task) {
        return Holds.carriedOver(task);
    }
}
