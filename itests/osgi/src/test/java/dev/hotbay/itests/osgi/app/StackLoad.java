package dev.hotbay.itests.osgi.app;

import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.Submission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * Two ranks that use a whole stack without a break: they allocate, read a file, all-reduce what they read, replay a
 * captured all-reduce and use a sub-group. One is a virtual thread. Each keeps its communicators, graph and file open
 * throughout, and checks every result.
 */
public final class StackLoad implements AutoCloseable {
    private static final int BYTES = 64 << 10;
    private static final Duration LIMIT = Duration.ofSeconds(60);

    private final byte[] contents = new byte[BYTES];
    private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
    private final Set<String> routes = new ConcurrentSkipListSet<>();
    private final AtomicLong rounds = new AtomicLong();
    private final List<Thread> threads = new ArrayList<>();
    private final Storage storage;
    private final Path path;
    private volatile boolean stopped;

    /** Writes the file, and starts a rank on each device. */
    public StackLoad(Collectives collectives, Storage storage, List<Device> devices, Path path) throws IOException {
        this.storage = storage;
        new Random(1).nextBytes(contents);
        this.path = Files.write(path, contents);
        String name = UUID.randomUUID().toString();
        for (int rank = 0; rank < 2; rank++) {
            Device device = devices.get(rank);
            Membership membership = Membership.named(name, rank, 2).withTimeout(LIMIT);
            Thread.Builder builder = rank == 0 ? Thread.ofPlatform().daemon() : Thread.ofVirtual();
            threads.add(builder.name("rank-" + rank).start(() -> {
                try (Communicator world = collectives.open(device, membership)) {
                    work(world);
                } catch (RuntimeException | Error e) {
                    failures.add(e);
                }
            }));
        }
    }

    public long rounds() {
        return rounds.get();
    }

    public List<Throwable> failures() {
        return List.copyOf(failures);
    }

    /** Every transport and kind of file route that has been used, in the order of their names. */
    public List<String> routes() {
        return List.copyOf(routes);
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

    private void work(Communicator world) {
        Device device = world.device();
        routes.add(world.route().transport());
        try (Communicator group = world.split(0, -world.rank());
                StorageFile file = storage.open(path, Storage.Mode.READ, device.scope());
                DeviceStream stream = device.newStream();
                Buffer shared = world.allocate(BYTES);
                Tensor result = shared.tensor(DataType.INT8, BYTES);
                Tensor vote = device.allocate(DataType.INT32, 1);
                Graph graph = device.isHost() || world.route().staged() ? null : capture(world, result, stream)) {
            do {
                read(file, result);
                world.allReduce(result, ReduceOp.SUM);
                if (graph == null) {
                    world.allReduce(result, ReduceOp.SUM, stream).await(LIMIT);
                } else {
                    graph.replay(stream).await(LIMIT);
                }
                check(result.toByteArray());
                vote.write(new int[] {stopped ? 1 : 0});
                group.allReduce(vote, ReduceOp.MAX);
                rounds.addAndGet(world.rank());
                // The framework needs its turn.
                LockSupport.parkNanos(500_000);
            } while (vote.toIntArray()[0] == 0);
        }
    }

    private static Graph capture(Communicator world, Tensor data, DeviceStream stream) {
        try (Capture capture = stream.beginCapture()) {
            world.allReduce(data, ReduceOp.SUM, stream);
            return capture.end();
        }
    }

    private void read(StorageFile file, Tensor result) {
        try (Buffer fresh = result.device().allocateZeroed(BYTES)) {
            Submission read = file.read(0, fresh);
            read.await(LIMIT);
            routes.add(read.route().kind().name());
            fresh.copyTo(result);
        }
        // Now and then, so that the driver's allocator is called throughout, and not just the cache.
        if (rounds.get() % 8 == 0) {
            result.device().cache().emptyCache();
        }
    }

    private void check(byte[] summedTwice) {
        for (int i = 0; i < BYTES; i++) {
            if (summedTwice[i] != (byte) (4 * contents[i])) {
                throw new IllegalStateException("Wrong at byte " + i + " in round " + rounds.get());
            }
        }
    }
}
