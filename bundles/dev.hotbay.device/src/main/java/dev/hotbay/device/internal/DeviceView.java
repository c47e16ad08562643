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
import dev.hotbay.device.KernelModule;
import dev.hotbay.device.MemoryCache;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.SharedMemory;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.internal.cache.CachingAllocator;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.driver.Waits;
import dev.hotbay.device.internal.graph.PrivatePool;
import dev.hotbay.device.internal.kernel.ModuleHandle;
import dev.hotbay.device.internal.memory.Allocation;
import dev.hotbay.device.internal.memory.BufferHandle;
import dev.hotbay.device.internal.memory.CachedAllocation;
import dev.hotbay.device.internal.memory.ConsumerStream;
import dev.hotbay.device.internal.memory.DeviceMemory;
import dev.hotbay.device.internal.memory.Imports;
import dev.hotbay.device.internal.memory.MemoryOwner;
import dev.hotbay.device.internal.memory.SharedBuffers;
import dev.hotbay.device.internal.memory.TensorHandle;
import dev.hotbay.device.internal.scope.OwnerScope;
import dev.hotbay.device.internal.scope.ResourceRecord;
import dev.hotbay.device.internal.stream.Callback;
import dev.hotbay.device.internal.stream.WorkQueue;
import dev.hotbay.device.internal.transfer.BlockingTransfers;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.dlpack.ManagedTensor;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A device as one scope sees it. */
final class DeviceView implements Device, MemoryOwner {
    private final DeviceCore core;
    private final VendorContext context;
    private final OwnerScope scope;

    DeviceView(DeviceCore core, OwnerScope scope) {
        this.core = core;
        this.scope = scope;
        context = core.context();
    }

    static DeviceView of(Device device) {
        if (device instanceof DeviceView view) {
            return view;
        }
        throw new IllegalArgumentException(device + " is not one of this Hotbay's devices.");
    }

    @Override
    public String id() {
        return context.id();
    }

    @Override
    public String kind() {
        return context.link().kind();
    }

    @Override
    public int ordinal() {
        return context.ordinal();
    }

    @Override
    public String name() {
        return context.info().name();
    }

    @Override
    public Map<String, String> properties() {
        return context.info().properties();
    }

    @Override
    public DlDevice dlpackDevice() {
        return context.info().memory();
    }

    @Override
    public boolean isHost() {
        return context.isHost();
    }

    @Override
    public DeviceState state() {
        return context.state();
    }

    @Override
    public long totalMemory() {
        return context.info().totalMemory();
    }

    @Override
    public long freeMemory() {
        context.checkReady();
        long reported = context.call((revision, handle) -> revision.driver().freeMemory(handle));
        return reported >= 0
                ? reported
                : Math.max(0, totalMemory() - memory().own().heldBytes());
    }

    @Override
    public OwnerScope scope() {
        return scope;
    }

    @Override
    public DeviceView in(Scope other) {
        return new DeviceView(core, OwnerScope.of(other));
    }

    @Override
    public Buffer allocate(long bytes) {
        return allocate(memory().own(), bytes);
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
        return CachedAllocation.take(
                this,
                memory().own(),
                layout.byteSize(),
                (owner, allocation) -> TensorHandle.of(owner, allocation, 0, layout, false));
    }

    @Override
    public Buffer allocatePinned(long bytes) {
        return allocate(memory().pinned(), bytes);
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
        return new StreamHandle(this, core.queues().create(scope.name()));
    }

    @Override
    public DeviceStream wrapStreamUnchecked(long handle) {
        return new StreamHandle(this, core.queues().wrap(scope.name(), handle));
    }

    @Override
    public KernelModule compile(String source, String... options) {
        return ModuleHandle.compile(this, context, source, List.of(options));
    }

    @Override
    public KernelModule loadModule(byte[] image) {
        return ModuleHandle.load(this, context, image);
    }

    @Override
    public GraphPool newGraphPool() {
        return new PrivatePool(context);
    }

    @Override
    public void synchronize() {
        core.queues().synchronize();
    }

    @Override
    public void runForeign(Runnable call) {
        context.checkReady();
        withContext(call);
    }

    @Override
    public Runnable asPartOfCurrentWork(Runnable task) {
        return Callback.propagate(Objects.requireNonNull(task, "task"));
    }

    @Override
    public Completion releaseForeign(Runnable release) {
        return Completion.of(CompletableFuture.runAsync(
                () -> releaseWithContextIfAny(release), task -> context.reaper().foreign(task, false)));
    }

    @Override
    public MemoryCache cache() {
        return new MemoryCache() {
            @Override
            public CacheStats stats() {
                return memory().own().stats();
            }

            @Override
            public void emptyCache() {
                memory().own().emptyCache();
                memory().staging().emptyCache();
            }

            @Override
            public void resetPeakStats() {
                memory().own().resetPeakStats();
            }

            @Override
            public void resetAccumulatedStats() {
                memory().own().resetAccumulatedStats();
            }
        };
    }

    @Override
    public SharedMemory sharedMemory() {
        return new SharedBuffers(this);
    }

    @Override
    public long contextReferences() {
        return context.references().sum() + memory().activeBlocks();
    }

    @Override
    public long outstandingBytes() {
        context.reaper().awaitQueued(Waits.VENDOR_CALL);
        return context.outstandingBytes();
    }

    @Override
    public Device asDevice() {
        return this;
    }

    @Override
    public DeviceMemory memory() {
        return core.memory();
    }

    @Override
    public BlockingTransfers copies() {
        return core.transfers();
    }

    /** Host and pinned memory can be in use on any device's streams. */
    @Override
    public List<Completion> workOn(Allocation allocation) {
        List<Completion> found = new ArrayList<>();
        core.runtime().drivers().working().forEach(device -> device.queues().collectWorkOn(allocation, found));
        return found;
    }

    @Override
    public @Nullable ConsumerStream asConsumer(DeviceStream stream) {
        WorkQueue queue = StreamHandle.of(stream, core).queue();
        return queue.isPerThread() ? null : queue;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof DeviceView view && view.core == core;
    }

    @Override
    public int hashCode() {
        return id().hashCode();
    }

    @Override
    public String toString() {
        return id();
    }

    DeviceCore core() {
        return core;
    }

    BufferHandle allocate(CachingAllocator cache, long bytes) {
        return CachedAllocation.take(
                this, cache, bytes, (owner, allocation) -> BufferHandle.of(owner, allocation, false));
    }

    /** Makes a stream, event, capture or graph the scope's. */
    ResourceRecord track(Object handle, String what, long bytes, AutoCloseable resource) {
        return scope.track(handle, what, context, bytes, resource);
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
        context.runForeign((revision, handle, _) -> revision.driver().withContext(handle, call), 0);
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
}
