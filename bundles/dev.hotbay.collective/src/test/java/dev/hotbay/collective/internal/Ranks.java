package dev.hotbay.collective.internal;

import static org.assertj.core.api.Assertions.catchThrowable;

import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.shm.internal.ShmProvider;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.core.Completion;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.rig.Rig;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.osgi.framework.Version;

/** A collective bundle on the host device, whose ranks are threads. Whatever is made through it is closed with it. */
public final class Ranks implements AutoCloseable {
    public static final Duration TIMEOUT = Duration.ofSeconds(60);

    final Rig rig = Rig.host();
    public final Device device = rig.device();
    final CollectivesComponent collectives;
    final CollectiveProvider provider;
    private final Deque<AutoCloseable> owned = new ConcurrentLinkedDeque<>();

    public Ranks() {
        this(Map.of(), new ShmProvider(Map.of()));
    }

    Ranks(Map<String, String> settings, CollectiveProvider provider) {
        this.provider = provider;
        collectives = new CollectivesComponent(settings, Map.of());
        collectives.addProvider(provider, new Version(1, 0, 0));
    }

    Communicator open(String name, int rank, int size) {
        return own(collectives.open(device, Membership.named(name, rank, size).withTimeout(TIMEOUT)));
    }

    List<Communicator> form(int size) {
        String name = UUID.randomUUID().toString();
        return inThreads(IntStream.range(0, size).boxed().toList(), rank -> open(name, rank, size));
    }

    <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    public Tensor ints(int... values) {
        Tensor tensor = own(device.allocate(DataType.INT32, values.length));
        tensor.write(values);
        return tensor;
    }

    Tensor zeros(DataType type, long count) {
        Tensor tensor = own(device.allocate(type, count));
        tensor.fill((byte) 0);
        return tensor;
    }

    /** Has every rank do its part at once, and throws the lowest rank's failure. */
    static void all(List<Communicator> ranks, Consumer<Communicator> part) {
        inThreads(ranks, rank -> {
            part.accept(rank);
            return rank;
        });
    }

    /** What each rank's part throws, or null. */
    static List<Throwable> failures(List<Communicator> ranks, Consumer<Communicator> part) {
        return inThreads(ranks, rank -> catchThrowable(() -> part.accept(rank)));
    }

    public static <T, R> List<R> inThreads(List<T> inputs, Function<T, R> work) {
        List<CompletableFuture<R>> running =
                inputs.stream().map(input -> start(() -> work.apply(input))).toList();
        return running.stream().map(Ranks::result).toList();
    }

    public static <R> CompletableFuture<R> start(Supplier<R> work) {
        return CompletableFuture.supplyAsync(work, Thread.ofPlatform().daemon()::start);
    }

    public static <R> R result(CompletableFuture<R> work) {
        Completion.of(work).await(TIMEOUT.multipliedBy(2));
        return work.join();
    }

    @Override
    public void close() throws Exception {
        for (AutoCloseable resource : owned) {
            resource.close();
        }
        collectives.stop();
        rig.close();
    }
}
