package dev.hotbay.device.internal;

import dev.hotbay.device.DeviceState;
import dev.hotbay.device.internal.cache.CachingAllocator;
import dev.hotbay.device.internal.cache.Upstream;
import dev.hotbay.device.internal.driver.ManagedDevice;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.memory.DeviceMemory;
import dev.hotbay.device.internal.stream.DeviceQueues;
import dev.hotbay.device.internal.transfer.BlockingTransfers;
import org.jspecify.annotations.Nullable;

/** One device's rooms, which all scopes share. */
final class DeviceCore implements ManagedDevice, Upstream {
    private final DeviceRuntime runtime;
    private final VendorContext context;
    private final DeviceMemory memory;
    private final DeviceQueues queues;
    private final BlockingTransfers transfers;
    private volatile @Nullable PinnedCache pinnedPool;

    DeviceCore(DeviceRuntime runtime, VendorContext context) {
        this.runtime = runtime;
        this.context = context;
        memory = new DeviceMemory(context, this, runtime.settings().maxIdleBytes(context.info()));
        queues = new DeviceQueues(context);
        transfers = new BlockingTransfers(memory, queues);
    }

    @Override
    public VendorContext context() {
        return context;
    }

    @Override
    public boolean isIdle() {
        retireFinishedWork();
        return queues.isIdle();
    }

    @Override
    public void beginLeaving() {
        queues.abandonCaptures();
        memory.caches().forEach(cache -> cache.setPolicy(cache.policy().withoutCaching()));
    }

    @Override
    public void finishLeaving() {
        transfers.close();
        queues.close();
        memory.quarantine().leaveUnattended();
    }

    @Override
    public void retireFinishedWork() {
        queues.retireFinishedWork();
    }

    @Override
    public void emptyCaches() {
        memory.caches().forEach(CachingAllocator::emptyCache);
    }

    @Override
    public void clear(long address, long bytes) {
        transfers.clear(address, bytes);
    }

    DeviceRuntime runtime() {
        return runtime;
    }

    DeviceMemory memory() {
        return memory;
    }

    DeviceQueues queues() {
        return queues;
    }

    BlockingTransfers transfers() {
        return transfers;
    }

    void applySettings() {
        if (context.state() != DeviceState.GONE) {
            memory.setMaxIdleBytes(runtime.settings().maxIdleBytes(context.info()));
        }
    }

    boolean hasExpandablePool() {
        PinnedCache pool = pinnedPool;
        return pool != null && pool.isExpandable();
    }

    synchronized void install(PinnedCache pool) {
        pinnedPool = pool;
        memory.setPinnedPool(pool.allocator());
    }

    synchronized void uninstall(PinnedCache pool) {
        if (pinnedPool == pool) {
            pinnedPool = null;
            memory.setPinnedPool(null);
        }
    }
}
