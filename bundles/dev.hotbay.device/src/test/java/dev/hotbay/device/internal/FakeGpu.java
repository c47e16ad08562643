package dev.hotbay.device.internal;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.device.spi.BatchedCopies;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.device.spi.StridedCopies;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.ffm.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * A deterministic accelerator. Its addresses are not the host's, its streams run only when asked about and not at all
 * while paused, and it notes every call that a vendor would punish. Revisions share one {@link Hardware}.
 */
class FakeGpu implements Driver, Streams, Graphs, StridedCopies, BatchedCopies, StreamQueries {
    static final class Hardware {
        final List<String> violations = new ArrayList<>();
        final List<String> calls = new ArrayList<>();
        final Map<String, RuntimeException> failNext = new HashMap<>();
        final TreeMap<Long, MemorySegment> memory = new TreeMap<>();
        final Map<Long, ArrayDeque<BooleanSupplier>> streams = new HashMap<>();
        final Map<Long, List<BooleanSupplier>> captures = new HashMap<>();
        final Map<Long, List<BooleanSupplier>> graphs = new HashMap<>();
        final Map<Long, Mark> events = new HashMap<>();
        final Set<Long> paused = new HashSet<>();
        long capacity = Long.MAX_VALUE;
        final Set<Long> invalid = new HashSet<>();
        final Set<Thread> synchronizers = new HashSet<>();
        final Set<Thread> callers = new HashSet<>();
        long used;
        long bytesOverTheBus;
        long next = 1L << 60;
        int objects;
    }

    private static final class Mark {
        long stream;
        boolean passed;
    }

    final Hardware gpu;
    volatile RuntimeException failingPolls;

    FakeGpu() {
        this(new Hardware());
    }

    FakeGpu(Hardware gpu) {
        this.gpu = gpu;
    }

    void pause(long stream, boolean paused) {
        synchronized (gpu) {
            if (paused) {
                gpu.paused.add(stream);
            } else {
                gpu.paused.remove(stream);
            }
        }
    }

    void failNext(String call, RuntimeException failure) {
        synchronized (gpu) {
            gpu.failNext.put(call, failure);
        }
    }

    long count(String call) {
        synchronized (gpu) {
            return gpu.calls.stream().filter(call::equals).count();
        }
    }

    int liveObjects() {
        synchronized (gpu) {
            return gpu.objects;
        }
    }

    @Override
    public String kind() {
        return "fake";
    }

    @Override
    public String handleFormat() {
        return "1";
    }

    @Override
    public List<DeviceInfo> devices() {
        return List.of(new DeviceInfo(
                "Fake", 1L << 30, new DlDevice(DlDevice.CUDA, 0), new DlDevice(DlDevice.CUDA_HOST, 0), Map.of()));
    }

    @Override
    public Owned openContext(int ordinal) {
        return make("openContext", 7, () -> require(gpu.objects == 0, "context dropped before its objects"));
    }

    @Override
    public void withContext(long context, Runnable call) {
        call.run();
    }

    @Override
    public Runnable synchronizer(long context) {
        return () -> {
            synchronized (gpu) {
                gpu.synchronizers.add(Thread.currentThread());
                call("synchronize");
                require(gpu.captures.isEmpty(), "synchronize during a capture");
                run();
            }
        };
    }

    @Override
    public long freeMemory(long context) {
        synchronized (gpu) {
            call("freeMemory");
            return gpu.capacity - gpu.used;
        }
    }

    @Override
    public Owned allocate(long context, long bytes) {
        synchronized (gpu) {
            if (bytes > gpu.capacity - gpu.used) {
                gpu.calls.add("full");
                throw new MemoryExhaustedException("The fake GPU is full.", 2);
            }
            long address = handle(bytes);
            Owned owned = make("allocate", address, () -> {
                gpu.memory.remove(address);
                gpu.used -= bytes;
            });
            gpu.used += bytes;
            gpu.memory.put(address, Arena.ofAuto().allocate(bytes).fill((byte) 0xCD));
            return owned;
        }
    }

    @Override
    public Owned allocatePinned(long context, long bytes) {
        synchronized (gpu) {
            MemorySegment pages = Arena.ofAuto().allocate(bytes, 256);
            Owned owned = make("allocatePinned", pages.address(), () -> gpu.memory.remove(pages.address()));
            gpu.memory.put(pages.address(), pages);
            return owned;
        }
    }

    @Override
    public void copy(long context, CopyKind kind, long source, long target, long bytes, long stream) {
        enqueue("copy", stream, () -> move(kind, source, target, bytes));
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
        require(Math.min(sourcePitch, targetPitch) >= width, "rows that overlap");
        enqueue(
                "copyRows",
                stream,
                () -> LongStream.range(0, rows)
                        .allMatch(row -> move(kind, source + row * sourcePitch, target + row * targetPitch, width)));
        return true;
    }

    @Override
    public boolean fillRows(long context, long target, long pitch, byte value, long width, long rows, long stream) {
        require(pitch >= width, "rows that overlap");
        enqueue(
                "fillRows",
                stream,
                () -> LongStream.range(0, rows)
                        .allMatch(row -> at(target + row * pitch, width).fill(value) != null));
        return true;
    }

    @Override
    public boolean copyBatch(long context, CopyKind kind, long[] sources, long[] targets, long[] sizes, long stream) {
        long[][] batch = {sources.clone(), targets.clone(), sizes.clone()};
        synchronized (gpu) {
            require(!gpu.captures.containsKey(stream), "batch in a capture");
            // Backwards, as a batch promises no order.
            enqueue(
                    "copyBatch",
                    stream,
                    () -> IntStream.range(0, batch[2].length)
                            .map(index -> batch[2].length - 1 - index)
                            .allMatch(index -> move(kind, batch[0][index], batch[1][index], batch[2][index])));
        }
        return true;
    }

    @Override
    public boolean isPerThread(long stream) {
        return stream == 2;
    }

    @Override
    public CaptureStatus captureStatus(long context, long stream) {
        synchronized (gpu) {
            return gpu.invalid.contains(stream)
                    ? CaptureStatus.INVALIDATED
                    : gpu.captures.containsKey(stream) ? CaptureStatus.ACTIVE : CaptureStatus.NONE;
        }
    }

    @Override
    public void fill(long context, long target, byte value, long bytes, long stream) {
        enqueue("fill", stream, () -> at(target, bytes).fill(value) != null);
    }

    @Override
    public Owned createStream(long context) {
        synchronized (gpu) {
            long stream = handle(1);
            Owned owned = make(
                    "createStream",
                    stream,
                    () -> require(gpu.streams.remove(stream).isEmpty(), "busy stream destroyed"));
            gpu.streams.put(stream, new ArrayDeque<>());
            return owned;
        }
    }

    @Override
    public boolean isStreamIdle(long context, long stream) {
        synchronized (gpu) {
            call("isStreamIdle");
            require(!gpu.captures.containsKey(stream), "capturing stream queried");
            run();
            return gpu.streams.get(stream).isEmpty();
        }
    }

    @Override
    public Owned createEvent(long context, boolean timed) {
        synchronized (gpu) {
            long event = handle(1);
            return make("createEvent", event, () -> gpu.events.remove(event));
        }
    }

    @Override
    public void recordEvent(long context, long event, long stream) {
        synchronized (gpu) {
            Mark mark = new Mark();
            mark.stream = stream;
            require(!gpu.captures.containsKey(stream), "event recorded in a capture");
            enqueue("recordEvent", stream, () -> mark.passed = true);
            gpu.events.put(event, mark);
        }
    }

    @Override
    public boolean isEventDone(long context, long event) {
        synchronized (gpu) {
            call("isEventDone");
            if (failingPolls != null) {
                throw failingPolls;
            }
            Mark mark = gpu.events.get(event);
            require(!gpu.captures.containsKey(mark.stream), "event of a capturing stream queried");
            run();
            return mark.passed;
        }
    }

    @Override
    public void waitForEvent(long context, long stream, long event) {
        synchronized (gpu) {
            Mark mark = gpu.events.get(event);
            enqueue("waitForEvent", stream, () -> mark.passed);
        }
    }

    @Override
    public long elapsedNanos(long context, long start, long end) {
        return end - start;
    }

    @Override
    public void beginCapture(long context, long stream) {
        synchronized (gpu) {
            call("beginCapture");
            gpu.captures.put(stream, new ArrayList<>());
        }
    }

    @Override
    public Owned endCapture(long context, long stream) {
        synchronized (gpu) {
            List<BooleanSupplier> nodes = gpu.captures.remove(stream);
            long graph = handle(1);
            Owned owned = make("endCapture", graph, () -> gpu.graphs.remove(graph));
            gpu.graphs.put(graph, nodes);
            return owned;
        }
    }

    @Override
    public void launch(long context, long graph, long stream) {
        synchronized (gpu) {
            call("launch");
            gpu.streams.get(stream).addAll(gpu.graphs.get(graph));
        }
    }

    /** The same device under a driver that lacks an ability. */
    static FakeGpu without(Class<?>... lacking) {
        return new FakeGpu() {
            @Override
            public <T> Optional<T> ability(Class<T> type) {
                return List.of(lacking).contains(type) ? Optional.empty() : super.ability(type);
            }
        };
    }

    private void enqueue(String name, long stream, BooleanSupplier step) {
        synchronized (gpu) {
            call(name);
            require(!gpu.invalid.contains(stream), "invalid stream used");
            if (stream == 0) {
                step.getAsBoolean();
            } else if (gpu.captures.containsKey(stream)) {
                gpu.captures.get(stream).add(step);
            } else {
                gpu.streams.get(stream).add(step);
            }
        }
    }

    private boolean move(CopyKind kind, long source, long target, long bytes) {
        gpu.bytesOverTheBus += kind == CopyKind.DEVICE_TO_DEVICE ? 0 : bytes;
        at(target, bytes).copyFrom(at(source, bytes));
        return true;
    }

    private void run() {
        for (boolean moved = true; moved; ) {
            moved = false;
            for (var stream : gpu.streams.entrySet()) {
                ArrayDeque<BooleanSupplier> steps = stream.getValue();
                while (!gpu.paused.contains(stream.getKey())
                        && !steps.isEmpty()
                        && steps.getFirst().getAsBoolean()) {
                    steps.remove();
                    moved = true;
                }
            }
        }
    }

    private MemorySegment at(long address, long bytes) {
        var block = gpu.memory.floorEntry(address);
        if (block != null
                && address - block.getKey() + bytes <= block.getValue().byteSize()) {
            return block.getValue().asSlice(address - block.getKey(), bytes);
        }
        if (address >= 1L << 60) {
            gpu.violations.add("freed memory used");
            throw new HotbayException("Illegal address.", 700);
        }
        return NativeMemory.ALL.asSlice(address, bytes);
    }

    private Owned make(String name, long handle, Runnable release) {
        synchronized (gpu) {
            call(name);
            gpu.objects++;
        }
        return new Owned(handle, () -> {
            synchronized (gpu) {
                gpu.calls.add("release");
                require(gpu.captures.isEmpty(), "release during a capture");
                gpu.objects--;
                release.run();
            }
        });
    }

    private long handle(long bytes) {
        long handle = gpu.next;
        gpu.next += (bytes + 511) & -256;
        return handle;
    }

    private void call(String name) {
        gpu.calls.add(name);
        gpu.callers.add(Thread.currentThread());
        require(!Thread.currentThread().isVirtual(), name + " on a virtual thread, which can lose its context");
        RuntimeException failure = gpu.failNext.remove(name);
        if (failure != null) {
            throw failure;
        }
    }

    private void require(boolean rule, String violation) {
        if (!rule) {
            gpu.violations.add(violation);
        }
    }
}
