package dev.hotbay.itests.verify;

import static dev.hotbay.ffm.NativeMemory.ALL;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.ExpandableSegments;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.HostRegistration;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.PeerCopies;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.dlpack.DlDevice;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/**
 * A correct driver of two asynchronous devices, with the SPI of release 1.0.0 alone. Each stream has a thread of its
 * own. A test breaks it by overriding a method.
 */
class FakeDriver implements Driver, Streams, Graphs, HostRegistration, PeerCopies, ExpandableSegments {
    static final String KIND = "fake";
    static final long CAPACITY = 4L << 30;
    /** Slack behind each block, so that a driver that overruns one fails a check and not the JVM. */
    private static final long SLACK = 4096;

    final Map<Long, Queue> queues = new ConcurrentHashMap<>();
    /** For each event, the time at which its stream passed its last record. */
    final Map<Long, CompletableFuture<Long>> events = new ConcurrentHashMap<>();

    final Map<Long, List<Runnable>> graphs = new ConcurrentHashMap<>();

    private final Set<Long> registered = ConcurrentHashMap.newKeySet();
    private final AtomicLong handles = new AtomicLong(100);
    private final AtomicLong usedBytes = new AtomicLong();

    /** One stream. */
    static final class Queue {
        private final ExecutorService thread =
                Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());
        private CompletableFuture<Long> last = CompletableFuture.completedFuture(0L);
        private List<Runnable> captured;

        synchronized void add(Runnable work) {
            if (captured != null) {
                captured.add(work);
            } else {
                run(work);
            }
        }

        /** Queues work even during a capture, and gives the time of its end. */
        synchronized CompletableFuture<Long> run(Runnable work) {
            last = CompletableFuture.supplyAsync(
                    () -> {
                        work.run();
                        return System.nanoTime();
                    },
                    thread);
            return last;
        }

        synchronized CompletableFuture<Long> last() {
            return last;
        }

        synchronized boolean isCapturing() {
            return captured != null;
        }

        /** Starts or ends a capture, and gives what the last one holds. */
        synchronized List<Runnable> capture(List<Runnable> next) {
            List<Runnable> nodes = captured;
            captured = next;
            return nodes;
        }
    }

    /** The stream 0 of a driver without streams runs its work at once. */
    void enqueue(long stream, Runnable work) {
        if (stream == 0) {
            work.run();
        } else {
            queues.get(stream).add(work);
        }
    }

    static void move(long source, long target, long bytes) {
        MemorySegment.copy(ALL, source, ALL, target, bytes);
    }

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public String handleFormat() {
        return "fake/1";
    }

    @Override
    public List<DeviceInfo> devices() {
        return IntStream.range(0, 2)
                .mapToObj(ordinal -> new DeviceInfo(
                        "Fake",
                        CAPACITY,
                        new DlDevice(DlDevice.EXT_DEV, ordinal),
                        new DlDevice(DlDevice.CPU, 0),
                        Map.of("uuid", "fake-" + ordinal)))
                .toList();
    }

    @Override
    public Owned openContext(int ordinal) {
        return new Owned(ordinal + 1, () -> {});
    }

    @Override
    public void withContext(long context, Runnable call) {
        call.run();
    }

    @Override
    public Runnable synchronizer(long context) {
        return () -> queues.values().forEach(queue -> queue.last().join());
    }

    @Override
    public long freeMemory(long context) {
        return CAPACITY - usedBytes.get();
    }

    @Override
    public Owned allocate(long context, long bytes) {
        if (bytes > CAPACITY - usedBytes.get()) {
            throw new MemoryExhaustedException("The fake device has no room for " + bytes + " bytes.");
        }
        usedBytes.addAndGet(bytes);
        Owned block = pages(bytes);
        return new Owned(block.handle(), () -> {
            usedBytes.addAndGet(-bytes);
            block.release().run();
        });
    }

    @Override
    public Owned allocatePinned(long context, long bytes) {
        return pages(bytes);
    }

    @Override
    public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
        enqueue(stream, () -> move(source, target, bytes));
    }

    @Override
    public void fill(long context, long target, byte value, long bytes, long stream) {
        enqueue(stream, () -> ALL.asSlice(target, bytes).fill(value));
    }

    @Override
    public Owned createStream(long context) {
        long stream = handles.incrementAndGet();
        queues.put(stream, new Queue());
        return new Owned(stream, () -> queues.remove(stream).thread.shutdown());
    }

    @Override
    public boolean isStreamIdle(long context, long stream) {
        return queues.get(stream).last().isDone();
    }

    @Override
    public Owned createEvent(long context, boolean timed) {
        long event = handles.incrementAndGet();
        events.put(event, CompletableFuture.completedFuture(0L));
        return new Owned(event, () -> events.remove(event));
    }

    @Override
    public void recordEvent(long context, long event, long stream) {
        events.put(event, queues.get(stream).run(() -> {}));
    }

    @Override
    public boolean isEventDone(long context, long event) {
        return events.get(event).isDone();
    }

    @Override
    public void waitForEvent(long context, long stream, long event) {
        enqueue(stream, events.get(event)::join);
    }

    @Override
    public long elapsedNanos(long context, long start, long end) {
        return events.get(end).join() - events.get(start).join();
    }

    @Override
    public void beginCapture(long context, long stream) {
        queues.get(stream).capture(new ArrayList<>());
    }

    @Override
    public Owned endCapture(long context, long stream) {
        long graph = handles.incrementAndGet();
        graphs.put(graph, queues.get(stream).capture(null));
        return new Owned(graph, () -> graphs.remove(graph));
    }

    @Override
    public void launch(long context, long graph, long stream) {
        graphs.get(graph).forEach(node -> enqueue(stream, node));
    }

    @Override
    public Owned register(long context, long address, long bytes) {
        if (!registered.add(address)) {
            throw new HotbayException("The range is registered already.");
        }
        return new Owned(address, () -> registered.remove(address));
    }

    @Override
    public void copyBetween(
            long context, long sourceContext, long source, long targetContext, long target, long bytes, long stream) {
        enqueue(stream, () -> move(source, target, bytes));
    }

    @Override
    public long granularity(long context) {
        return 2 << 20;
    }

    @Override
    public Owned reserve(long context, long bytes) {
        return pages(bytes);
    }

    @Override
    public Owned commit(long context, long address, long bytes) {
        return new Owned(address, () -> {});
    }

    private static Owned pages(long bytes) {
        long address = Pages.map(bytes + SLACK);
        return new Owned(address, () -> Pages.unmap(address, bytes + SLACK));
    }
}
