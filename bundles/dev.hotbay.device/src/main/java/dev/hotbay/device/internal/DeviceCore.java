package dev.hotbay.device.internal;

import dev.hotbay.device.internal.cache.CachePolicy;
import dev.hotbay.device.internal.cache.CachingAllocator;
import dev.hotbay.device.internal.cache.StripedCount;
import dev.hotbay.device.internal.cache.Upstream;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.dlpack.DlDevice;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One device's state, which all scopes share: its context, reaper, caches and streams. */
final class DeviceCore implements Upstream {
    private static final long STAGING_IDLE_BYTES = 64L << 20;
    private static final Duration OUT_OF_MEMORY_WAIT = Duration.ofSeconds(1);

    final DeviceRuntime runtime;
    final String id;
    final int ordinal;
    final DeviceInfo info;
    final boolean host;
    final boolean nativeStreams;
    final VendorContext context;
    final Reaper reaper;
    final CachingAllocator memory;
    /** Pinned memory for blocking copies, and for everyone while no pool is installed. */
    final CachingAllocator staging;

    final Set<WorkQueue> queues = ConcurrentHashMap.newKeySet();
    final StripedCount references = new StripedCount();
    volatile @Nullable PinnedCache pinnedPool;

    private volatile @Nullable WorkQueue blockingCalls;

    DeviceCore(DeviceRuntime runtime, DriverLink link, int ordinal, DeviceInfo info) {
        this.runtime = runtime;
        this.ordinal = ordinal;
        this.info = info;
        id = link.kind + ":" + ordinal;
        host = info.memory().type() == DlDevice.CPU;
        nativeStreams = link.has(Streams.class);
        context = new VendorContext(link, id, ordinal, !host, runtime.background);
        reaper = new Reaper(runtime.background, context::synchronize);
        memory = new CachingAllocator("memory on " + id, "device", this, memoryPolicy());
        staging = new CachingAllocator(
                "pinned memory for " + id,
                "host",
                this,
                new CachePolicy(this::allocatePinned, Long.MAX_VALUE, STAGING_IDLE_BYTES, OUT_OF_MEMORY_WAIT));
    }

    Owned allocatePinned(long bytes) {
        return context.create(bytes, (revision, handle) -> revision.driver.allocatePinned(handle, bytes));
    }

    void applySettings() {
        memory.setPolicy(memoryPolicy());
    }

    /** Runs work and waits for it: on this thread if the driver is synchronous, else on a stream of our own. */
    void runBlocking(Work work) {
        WorkQueue queue = null;
        try {
            context.checkReady();
            if (nativeStreams) {
                queue = blockingCalls();
            } else {
                context.run(work.operation, 0, work.sort);
            }
        } finally {
            if (queue == null) {
                work.finish();
            }
        }
        if (queue != null) {
            try {
                queue.submit(work).await();
            } finally {
                queue.takeFailure(); // Nobody synchronises this stream, and a kept failure keeps classes loaded.
            }
        }
    }

    boolean isIdle() {
        retireFinishedWork();
        return queues.stream().allMatch(WorkQueue::isIdle);
    }

    /** Refuses new work. Queued work still needs the driver. */
    void beginLeaving() {
        context.markGone();
        queues.forEach(WorkQueue::abandonCapture);
        caches().forEach(cache -> cache.setPolicy(cache.policy().withoutCaching()));
    }

    /** The driver is out of reach. What is still held is freed by recorded calls, and the context after it. */
    void finishLeaving() {
        WorkQueue own = blockingCalls;
        if (own != null) {
            own.close();
        }
        reaper.later(context::drop);
    }

    @Override
    public void releaseLater(Runnable release) {
        reaper.later(release);
    }

    @Override
    public void awaitReleases() {
        reaper.awaitQueued();
    }

    @Override
    public boolean isCapturing() {
        return reaper.isCapturing();
    }

    @Override
    public void retireFinishedWork() {
        if (nativeStreams && !isCapturing()) {
            queues.forEach(WorkQueue::retire);
        }
    }

    @Override
    public void awaitQueuedWork(Duration limit) {
        Waits.polling(this::isIdle, limit);
    }

    @Override
    public void emptyCaches() {
        caches().forEach(CachingAllocator::emptyCache);
    }

    private List<CachingAllocator> caches() {
        PinnedCache pool = pinnedPool;
        return pool == null ? List.of(memory, staging) : List.of(memory, staging, pool.allocator);
    }

    private CachePolicy memoryPolicy() {
        return new CachePolicy(
                bytes -> context.create(bytes, (revision, handle) -> revision.driver.allocate(handle, bytes)),
                Long.MAX_VALUE,
                runtime.settings().maxIdleBytes(),
                OUT_OF_MEMORY_WAIT);
    }

    private synchronized WorkQueue blockingCalls() {
        WorkQueue queue = blockingCalls;
        if (queue == null) {
            queue = WorkQueue.create(this, "hotbay");
            blockingCalls = queue;
        }
        return queue;
    }
}
