package dev.hotbay.device.internal;

import static dev.hotbay.device.internal.TestDevice.PATIENCE;
import static dev.hotbay.device.internal.TestDevice.bytes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.Capture;
import dev.hotbay.device.CopyRange;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.GraphPool;
import dev.hotbay.device.MemoryCache;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.internal.TestDevice.Sort;
import dev.hotbay.device.internal.scope.OwnerScope;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.PinnedCaches;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.driver.host.internal.HostDriver;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a server's load costs, in calls, threads, mappings and bytes. */
class ScaleTest {
    private static final long MIB = 1 << 20;

    @Test
    void mappingsGrowWithPinnedBytesAndTheCapCountsWhatIsPinned() throws IOException {
        try (TestDevice test = new TestDevice(Sort.HOST)) {
            test.poolControls.configure(new PinnedCaches.Policy(26 * MIB, Duration.ZERO, false));
            long mappings = mappings();
            List<Buffer> buffers =
                    Stream.generate(() -> test.pool.acquire(256)).limit(100_000).toList();

            assertThat(mappings() - mappings).isLessThan(500);
            assertThat(test.pool.stats().get("allocations.current")).isEqualTo(13);
            assertThat(test.pool.stats().get("allocated_bytes.current")).isEqualTo(test.device.outstandingBytes());
            assertThatThrownBy(() -> test.pool.acquire(2 * MIB)).hasMessageContaining("max_bytes");
            buffers.forEach(Buffer::close);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
    void activationsOfAnyLengthComeFromAWarmCacheThatHoldsAtMostTwiceThePeak(int seed) {
        try (TestDevice test = new TestDevice(Sort.HOST)) {
            test.runtime.configure(Map.of("max_cached_bytes", "4GiB"));
            Random random = new Random(seed);
            MemoryCache cache = test.device.cache();
            for (int request = 0; request < 200; request++) {
                if (request == 100) {
                    cache.resetAccumulatedStats();
                }
                long tokens = 1 + random.nextInt(8192);
                LongStream.of(4096, 6144, 28_672, 14_336)
                        .mapToObj(width -> test.device.allocate(2 * tokens * width))
                        .toList()
                        .forEach(Buffer::close);
            }
            CacheStats stats = cache.stats();
            assertThat(stats.get("num_device_alloc")).isLessThanOrEqualTo(stats.get("active_requests.allocated") / 10);
            assertThat(stats.get("allocated_bytes.peak")).isLessThanOrEqualTo(2 * stats.get("requested_bytes.peak"));
        }
    }

    @Test
    void anAllocationWaitsForFreesThatAreSlowRatherThanPileUpMore() {
        FakeGpu slow = new FakeGpu() {
            @Override
            public Owned allocate(long context, long bytes) {
                Owned made = super.allocate(context, bytes);
                return new Owned(made.handle(), () -> {
                    LockSupport.parkNanos(2_000_000);
                    made.release().run();
                });
            }
        };
        try (TestDevice test = new TestDevice(slow)) {
            test.runtime.configure(Map.of("max_cached_bytes", "0"));
            for (long size = 2 * MIB; size < 4 * MIB; size += MIB / 16) {
                test.device.allocate(size).close();
            }
            assertThat(test.device.cache().stats().get("allocated_bytes.peak")).isLessThan(4 * MIB);
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {1_100_000, 3 * MIB, 7 * MIB, 10 * MIB + 1, 21 * MIB})
    void manyTensorsOfOneSizeTakeLittleMoreThanTheirBytes(long size) {
        try (TestDevice test = new TestDevice(Sort.HOST)) {
            List<Buffer> tensors = Stream.generate(() -> test.device.allocate(size))
                    .limit(300 * MIB / size)
                    .toList();
            assertThat((double) test.device.outstandingBytes()).isLessThan(1.1 * size * tensors.size());
            tensors.forEach(Buffer::close);
        }
    }

    @Test
    void tenThousandVirtualThreadsNeedFewCallsEachAndFewPlatformThreads() {
        try (TestDevice test = new TestDevice(Sort.GPU)) {
            int writes = 10_000;
            try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
                for (int write = 0; write < writes; write++) {
                    threads.execute(() -> test.device
                            .upload(MemorySegment.ofArray(new byte[1024]))
                            .close());
                }
            }
            assertThat(test.gpu().count("copy")).isEqualTo(writes);
            // One thread makes three for each: the copy, an event and a poll.
            assertThat(test.gpu().gpu.calls).hasSizeLessThan(4 * writes);
            assertThat(test.gpu().gpu.callers).hasSizeLessThan(mostThreads());
        }
    }

    @Test
    void waitersForAStalledStreamDoNotPollForThemselves() throws Exception {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            Runnable resume = test.stall(stream);
            Completion end = stream.mark();
            List<Future<Thread>> waiters = new ArrayList<>();
            CountDownLatch started = new CountDownLatch(5000);
            while (waiters.size() < 5000) {
                waiters.add(threads.submit(() -> {
                    started.countDown();
                    end.await();
                    return Thread.currentThread();
                }));
            }
            started.await();
            resume.run();
            for (Future<Thread> waiter : waiters) {
                waiter.get(30, TimeUnit.SECONDS);
            }
            assertThat(test.gpu().gpu.callers).as("this thread and the poller").hasSizeLessThanOrEqualTo(3);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"HOST", "GPU"})
    void aThousandStreamsThatWaitOrRunCallbacksNeedFewThreads(Sort sort) {
        try (TestDevice test = new TestDevice(sort)) {
            int before = ManagementFactory.getThreadMXBean().getThreadCount();
            var gate = new CompletableFuture<Void>();
            Set<Thread> workers = ConcurrentHashMap.newKeySet();
            List<DeviceStream> streams =
                    Stream.generate(test.device::newStream).limit(1000).toList();
            for (DeviceStream stream : streams) {
                stream.waitFor(Completion.of(gate));
                stream.enqueueHost(List.of(), () -> {
                    workers.add(Thread.currentThread());
                    LockSupport.parkNanos(1_000_000);
                });
            }
            assertThat(ManagementFactory.getThreadMXBean().getThreadCount() - before)
                    .isLessThan(10);
            gate.complete(null);
            test.device.synchronize();
            assertThat(workers).hasSizeBetween(1, mostThreads());
            streams.forEach(DeviceStream::close);
        }
    }

    /** A walk over a collection allocates, so heap stands in for steps, and does not depend on the machine's load. */
    @ParameterizedTest
    @ValueSource(strings = {"scopes", "callbacks", "streams"})
    void tenTimesTheWorkCostsAboutTenTimesAsMuch(String what) {
        try (TestDevice test = new TestDevice(Sort.GPU)) {
            heapFor(test, what, 300);
            long small = heapFor(test, what, 300);
            assertThat(heapFor(test, what, 3000)).isLessThan(20 * small);
        }
    }

    @Test
    void idleStreamsAreNeverAskedAboutOrWalked() {
        try (TestDevice test = new TestDevice(Sort.GPU)) {
            List<DeviceStream> streams =
                    Stream.generate(test.device::newStream).limit(100).toList();
            streams.forEach(stream -> stream.mark().await());
            assertThat(DeviceView.of(test.device).core().queues().busy()).isEmpty();
            int calls = test.gpu().gpu.calls.size();
            test.device.allocate(1).close();
            test.device.synchronize();
            assertThat(test.gpu().gpu.calls.subList(calls, test.gpu().gpu.calls.size()))
                    .containsExactly("allocate");
            streams.forEach(DeviceStream::close);
        }
    }

    @Test
    void aRunOfSmallWorkRecordsFewEvents() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Buffer buffer = test.device.allocate(8)) {
            Runnable resume = test.stall(stream);
            for (int count = 0; count < 5000; count++) {
                stream.fill(buffer, (byte) count);
            }
            resume.run();
            stream.synchronize();
            assertThat(test.gpu().count("recordEvent")).isLessThan(10);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"HOST", "GPU"})
    void othersGoOnAfterACaughtStackOverflow(Sort sort) throws Exception {
        DeviceRuntime runtime = new DeviceRuntime();
        runtime.addDriver(sort == Sort.HOST ? new HostDriver() : new FakeGpu(), "1.0.0");
        Device device = runtime.devicesFor(1, "test").preferred();
        device.upload(MemorySegment.ofArray(new byte[8])).close();
        AtomicInteger overflows = new AtomicInteger();
        for (int round = 0; round < 24; round++) {
            boolean writes = round % 2 == 0;
            Runnable request = () -> {
                try {
                    recurse(device, writes);
                } catch (StackOverflowError | HotbayException expected) {
                    overflows.incrementAndGet();
                }
            };
            Thread thread = new Thread(null, request, "request", (160 + 4 * round) << 10);
            thread.setDaemon(true);
            thread.start();
            assertThat(thread.join(PATIENCE)).isTrue();
            var other = CompletableFuture.supplyAsync(() -> {
                try (Buffer buffer = device.upload(MemorySegment.ofArray(bytes(64, 7)))) {
                    return buffer.toByteArray();
                }
            });
            assertThat(other.get(30, TimeUnit.SECONDS)).isEqualTo(bytes(64, 7));
        }
        assertThat(overflows).hasValue(24);
        CompletableFuture.runAsync(runtime::close).get(60, TimeUnit.SECONDS);
        assertThat(device.scope().usedBytes()).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"GPU", "GPU_WITHOUT_GRAPHS"})
    void aTransposedViewIsWrittenAndReadWithOneCopyEach(Sort sort) {
        int[] values = IntStream.range(0, 128 * 128).toArray();
        try (TestDevice test = new TestDevice(sort);
                Buffer buffer = test.device.allocate(4L * values.length);
                Tensor transposed =
                        buffer.tensor(0, Layout.strided(DataType.INT32, new long[] {128, 128}, new long[] {1, 128}))) {
            transposed.write(values);
            assertThat(transposed.toIntArray()).isEqualTo(values);
            assertThat(copyCalls(test)).isEqualTo(2);
            assertThat(test.gpu().gpu.bytesOverTheBus).isEqualTo(2 * buffer.byteSize());
            assertThat(buffer.toIntArray()).startsWith(0, 128, 256);
        }
    }

    @Test
    void columnsAreCopiedWithinTheDeviceByOneCall() {
        try (TestDevice test = new TestDevice(Sort.GPU);
                DeviceStream stream = test.device.newStream();
                Tensor matrix = test.device.allocate(DataType.FLOAT32, 1024, 4096);
                Tensor columns = matrix.slice(1, 128, 256);
                Tensor dense = test.device.allocate(DataType.FLOAT32, 1024, 128)) {
            columns.copyTo(dense);
            stream.copy(dense, columns).await();
            assertThat(copyCalls(test)).isEqualTo(2);
            assertThat(test.gpu().gpu.bytesOverTheBus).isZero();
        }
    }

    @ParameterizedTest
    @EnumSource
    void temporariesOfOneCaptureShareABlock(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                DeviceStream stream = test.device.newStream();
                Buffer results = test.device.allocateZeroed(32)) {
            GraphPool pool = test.device.newGraphPool();
            byte[] expected = new byte[32];
            try (Capture capture = stream.beginCapture(pool)) {
                for (byte index = 0; index < 32; index++) {
                    expected[index] = index;
                    try (Buffer temporary = stream.allocate(MIB)) {
                        stream.fill(temporary, index);
                        stream.copy(temporary, results, List.of(new CopyRange(MIB - 1, index, 1)));
                    }
                }
                try (Graph graph = capture.end()) {
                    assertThat(pool.heldBytes()).isEqualTo(MIB);
                    assertThat(test.scopes.own().usedBytes()).isEqualTo(MIB + 32);
                    graph.replay(stream).await();
                }
            }
            assertThat(results.toByteArray()).isEqualTo(expected);
        }
    }

    private static long heapFor(TestDevice test, String what, int count) {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        List<AutoCloseable> open = new ArrayList<>(2 * count);
        try (DeviceStream stream = test.device.newStream()) {
            Runnable resume = TestDevice.gate(stream);
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int index = 0; index < count; index++) {
                switch (what) {
                    case "scopes" -> open.add(test.scopes.named("tenant " + index));
                    case "streams" -> open.addAll(List.of(test.device.newStream(), test.device.allocate(256)));
                    default -> {
                        try (Buffer buffer = stream.allocate(256)) {
                            stream.enqueueForeign(List.of(buffer), _ -> {});
                        }
                    }
                }
            }
            open.reversed().forEach(OwnerScope::closeLogged);
            long used = threads.getCurrentThreadAllocatedBytes() - before;
            resume.run();
            stream.synchronize();
            return used;
        }
    }

    private static void recurse(Device device, boolean writes) {
        try (Buffer buffer = device.allocate(64)) {
            if (writes) {
                buffer.write(new byte[64]);
            }
            recurse(device, writes);
        }
    }

    private static long copyCalls(TestDevice test) {
        return Stream.of("copy", "copyRows", "copyBatch")
                .mapToLong(test.gpu()::count)
                .sum();
    }

    private static int mostThreads() {
        return 48 + 5 * Runtime.getRuntime().availableProcessors();
    }

    private static long mappings() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).size();
    }
}
