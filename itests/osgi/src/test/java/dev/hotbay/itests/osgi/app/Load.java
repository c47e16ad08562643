package dev.hotbay.itests.osgi.app;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A busy application. Its threads, half of them virtual, allocate, copy and replay without a break. Each has a stream,
 * a graph and buffers that last throughout, and checks every result.
 */
public final class Load implements AutoCloseable {
    private static final int BYTES = 4096;
    private static final Duration LIMIT = Duration.ofSeconds(60);

    private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
    private final List<Thread> threads = new ArrayList<>();
    private final AtomicLong rounds = new AtomicLong();
    private final AtomicLong lastProgress = new AtomicLong(System.nanoTime());
    private final AtomicLong longestPause = new AtomicLong();
    private final CountDownLatch started;
    private volatile boolean stopped;

    public Load(Device device, int workers) throws InterruptedException {
        started = new CountDownLatch(workers);
        for (int i = 0; i < workers; i++) {
            var random = new Random(i);
            Thread.Builder builder = i % 2 == 0 ? Thread.ofPlatform().daemon() : Thread.ofVirtual();
            threads.add(builder.name("load-" + i).start(() -> work(device, random)));
        }
        started.await(LIMIT.toSeconds(), TimeUnit.SECONDS);
    }

    public long rounds() {
        return rounds.get();
    }

    public List<Throwable> failures() {
        return List.copyOf(failures);
    }

    /** The longest time in which no thread finished a round, since this was last asked. */
    public Duration takeLongestPause() {
        return Duration.ofNanos(longestPause.getAndSet(0));
    }

    @Override
    public void close() throws InterruptedException {
        stopped = true;
        for (Thread thread : threads) {
            if (!thread.join(LIMIT)) {
                throw new IllegalStateException(
                        thread.getName() + " hangs: " + Arrays.toString(thread.getStackTrace()));
            }
        }
    }

    private void work(Device device, Random random) {
        byte[] weights = new byte[BYTES];
        random.nextBytes(weights);
        try (DeviceStream stream = device.newStream();
                Buffer model = device.upload(MemorySegment.ofArray(weights));
                Buffer output = device.allocate(BYTES);
                Capture capture = stream.beginCapture()) {
            long address = model.address();
            stream.copy(model, output);
            try (Graph graph = capture.end()) {
                started.countDown();
                while (!stopped) {
                    allocateAndCopy(stream, random);
                    stream.fill(output, (byte) 0);
                    graph.replay(stream).await(LIMIT);
                    check(Arrays.equals(weights, output.toByteArray()), "the model's contents");
                    check(model.address() == address, "the model's address");
                    noteProgress();
                }
            }
        } catch (RuntimeException | Error e) {
            failures.add(e);
            started.countDown();
        }
    }

    private static void allocateAndCopy(DeviceStream stream, Random random) {
        byte[] batch = new byte[1 + random.nextInt(4 * BYTES)];
        random.nextBytes(batch);
        try (Buffer pinned = stream.device().allocatePinned(batch.length);
                Buffer memory = stream.allocate(batch.length)) {
            pinned.write(batch);
            stream.copy(pinned, memory).await(LIMIT);
            check(Arrays.equals(batch, memory.toByteArray()), "a copy");
        }
        // Now and then, so that the driver's allocator is called throughout, and not just the cache.
        if (random.nextInt(256) == 0) {
            stream.device().cache().emptyCache();
        }
    }

    private void noteProgress() {
        rounds.incrementAndGet();
        long now = System.nanoTime();
        longestPause.accumulateAndGet(now - lastProgress.getAndAccumulate(now, Math::max), Math::max);
        // There are more threads than most machines have cores, and the framework needs its turn.
        LockSupport.parkNanos(500_000);
    }

    private static void check(boolean right, String what) {
        if (!right) {
            throw new IllegalStateException("Wrong: " + what);
        }
    }
}
