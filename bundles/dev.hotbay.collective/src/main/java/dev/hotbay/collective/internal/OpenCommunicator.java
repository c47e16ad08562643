package dev.hotbay.collective.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Communicator.Route;
import dev.hotbay.collective.Operations;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.internal.bootstrap.Bootstrap;
import dev.hotbay.collective.internal.bootstrap.CollectiveSettings;
import dev.hotbay.collective.internal.bootstrap.Split;
import dev.hotbay.collective.internal.call.AbstractOperations;
import dev.hotbay.collective.internal.call.Batch;
import dev.hotbay.collective.internal.call.BatchBuilder;
import dev.hotbay.collective.internal.call.CallValidator;
import dev.hotbay.collective.internal.call.CheckedCall;
import dev.hotbay.collective.internal.provider.TransportLink;
import dev.hotbay.collective.internal.run.CallRunner;
import dev.hotbay.collective.internal.run.Connection;
import dev.hotbay.collective.internal.run.DeviceLauncher;
import dev.hotbay.collective.internal.run.DeviceRunner;
import dev.hotbay.collective.internal.run.HostCollectives;
import dev.hotbay.collective.internal.run.HostRunner;
import dev.hotbay.collective.internal.run.SingleRankRunner;
import dev.hotbay.collective.internal.run.Watchdog;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.CollectiveProvider.Reach;
import dev.hotbay.collective.spi.HostTransport;
import dev.hotbay.collective.spi.HostTransport.SharedMemory;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.collective.spi.Transport;
import dev.hotbay.core.Completion;
import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.Lease;
import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.shared.metric.Counters;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Puts a communicator's calls in order, holds their memory, and breaks the connection when one fails.
 *
 * <p>A lock orders the callers. Queued calls run without it, each after the one before; a blocking call waits for them.
 */
final class OpenCommunicator extends AbstractOperations implements Communicator {
    private final ReentrantLock order = new ReentrantLock();
    private final CheckedCall blockingCall = new CheckedCall();
    private final Route route;
    private final CollectiveSettings settings;
    private final Bootstrap.Origin origin;
    private final CommunicatorFactory factory;
    private final CollectiveCounters counters;
    private final @Nullable TransportLink link;
    private final Connection connection;
    private final CallRunner runner;
    /** Set where a lone blocking call can go straight to the transport, with nothing allocated on the way. */
    private final @Nullable HostCollectives direct;

    private volatile Duration timeout;
    private volatile @Nullable Supplier<RuntimeException> refusal;
    private volatile @Nullable Lease adoption;
    private volatile @Nullable Completion lastReplay;
    private @Nullable Completion lastQueued;
    private @Nullable DeviceStream lastStream;

    /**
     * What all communicators of the bundle have in common.
     *
     * @param warned the warnings that have been logged
     */
    record Shared(CommunicatorFactory factory, Counters counters, Set<String> warned) {}

    OpenCommunicator(CallValidator validator, Bootstrap.Result joined, CollectiveSettings settings, Shared shared) {
        super(validator);
        CollectiveProvider provider = joined.selection().provider();
        Transport transport = joined.transport();
        Device device = validator.device();
        String name = provider == null ? "local" : provider.name();
        String reason = joined.selection().reason();
        this.settings = settings;
        this.timeout = settings.timeout();
        this.origin = joined.origin();
        this.factory = shared.factory();
        this.link = provider == null || transport == null ? null : new TransportLink(provider, transport);
        this.connection = new Connection(
                link, joined.peers(), device, validator.size(), CollectiveCounters.failures(shared.counters(), device));
        this.route = transport instanceof HostTransport host
                ? new Route(name, !device.isHost(), host.isVectorized(), (reason + " " + host.notice()).strip())
                : new Route(name, false, false, reason);
        this.counters = new CollectiveCounters(shared.counters(), route);
        if (link == null) {
            this.runner = new SingleRankRunner();
            this.direct = null;
        } else if (link.isOnDevice()) {
            Watchdog watchdog = new Watchdog(
                    connection,
                    joined.peers(),
                    name + " communicator of rank " + validator.rank(),
                    link.device().recovery());
            connection.onReplay(replay -> {
                lastReplay = replay;
                counters.replays.increment();
                watchdog.watch(replay, "A graph's replay", timeout);
            });
            this.runner = new DeviceRunner(
                    name,
                    new DeviceLauncher(link, connection, watchdog),
                    connection,
                    validator,
                    settings.fallback(),
                    shared.warned(),
                    CollectiveCounters.reducedOnHost(shared.counters()));
            this.direct = null;
        } else {
            HostCollectives calls =
                    new HostCollectives(link, validator.rank(), validator.size(), joined.checkAgreement());
            var _ = connection.ended().thenRun(calls::close);
            this.runner = new HostRunner(name, calls, connection, device);
            this.direct = device.isHost() ? calls : null;
        }
    }

    /** Null for a single rank that needs no transport. */
    @Nullable
    TransportLink link() {
        return link;
    }

    /** Has the device's scope close this communicator at the latest. */
    void joinScope() {
        adoption = validator.device().scope().adopt(this);
    }

    Connection connection() {
        return connection;
    }

    /** Refuses new calls and further replays, and lets those that are under way finish. */
    void retire(String reason) {
        refuse(() -> new UnavailableException("The " + this + " takes no more calls: " + reason));
        connection.invalidateGraphs(reason);
    }

    @Override
    public int rank() {
        return validator.rank();
    }

    @Override
    public int size() {
        return validator.size();
    }

    @Override
    public Device device() {
        return validator.device();
    }

    @Override
    public Route route() {
        return route;
    }

    @Override
    public void setTimeout(Duration limit) {
        if (!limit.isPositive()) {
            throw new IllegalArgumentException("A time-out must be positive, not " + limit + ".");
        }
        timeout = limit;
    }

    @Override
    protected void dispatch(
            Operation operation, @Nullable Tensor send, @Nullable Tensor receive, ReduceOp reduction, int peer) {
        if (direct == null || operation.isPointToPoint()) {
            run(BatchBuilder.single(validator, timeout, operation, send, receive, reduction, peer));
            return;
        }
        CollectiveEvent event = CollectiveEvent.start();
        Lease input = null;
        Lease result = null;
        enter();
        try {
            input = send == null ? null : send.lease();
            result = receive == null || receive.equals(send) ? null : receive.lease();
            validator.check(operation, send, receive, reduction, peer, timeout, blockingCall);
            runner.admit(blockingCall, false);
            try {
                awaitQueued();
                direct.run(blockingCall);
            } catch (RuntimeException | Error e) {
                if (direct.hasAbandonedCall()) {
                    input = null;
                    result = null;
                }
                throw connection.fail(e);
            }
            counters.count(blockingCall);
            if (event != null) {
                event.finish(this, List.of(blockingCall), false);
            }
        } finally {
            exit();
            closeIfPresent(input);
            closeIfPresent(result);
        }
    }

    @Override
    public void group(Consumer<Operations> calls) {
        run(BatchBuilder.collect(validator, timeout, calls));
    }

    @Override
    public Completion group(DeviceStream stream, Consumer<Operations> calls) {
        if (!device().isHost() && !stream.device().equals(device())) {
            throw new IllegalArgumentException(
                    "The stream is of " + stream.device().id() + ", but the communicator is on " + device().id() + ".");
        }
        Batch batch = BatchBuilder.collect(validator, timeout, calls);
        CollectiveEvent event = CollectiveEvent.start();
        try (Lease _ = batch.leaseInStreamOrder();
                Lease _ = stream.lease()) {
            enter();
            try {
                return enqueue(batch, stream);
            } finally {
                exit();
                if (event != null) {
                    event.finish(this, batch.calls(), true);
                }
            }
        }
    }

    @Override
    public Buffer allocate(long bytes) {
        if (bytes < 0 || bytes > Long.MAX_VALUE / 2 / size()) {
            throw new IllegalArgumentException("Cannot allocate " + bytes + " bytes for each of " + size() + " ranks.");
        }
        Optional<SharedMemory> shared;
        enter();
        try {
            awaitQueued();
            shared = bytes == 0 ? Optional.empty() : runner.allocate(bytes, timeout);
        } catch (MemoryExhaustedException e) {
            throw e;
        } catch (RuntimeException | Error e) {
            throw connection.fail(e);
        } finally {
            exit();
        }
        return shared.map(memory -> wrap(device(), memory, bytes)).orElseGet(() -> device().allocate(bytes));
    }

    @Override
    public @Nullable Communicator split(int color, int key) {
        if (color < NO_COLOR) {
            throw new IllegalArgumentException(
                    "Cannot split with the color " + color + ". Give one of 0 or more, or NO_COLOR to join no group.");
        }
        enter();
        try {
            return factory.split(new Splitting(), color, key);
        } finally {
            exit();
        }
    }

    @Override
    public void abort() {
        connection.fail(new CollectiveException("The " + this + " was aborted."));
    }

    @Override
    public void close() {
        refuse(() -> new IllegalStateException("The " + this + " is closed."));
        closeIfPresent(adoption);
    }

    @Override
    public String toString() {
        return "communicator (rank " + rank() + " of " + size() + ", " + route.transport() + ", " + device().id() + ")";
    }

    private void run(Batch batch) {
        CollectiveEvent event = CollectiveEvent.start();
        try (Lease tensors = batch.lease()) {
            enter();
            try {
                runInTurn(batch, tensors.share());
            } finally {
                exit();
            }
        }
        count(batch);
        if (event != null) {
            event.finish(this, batch.calls(), false);
        }
    }

    /** Runs under the lock. It closes the lease, unless the transport may still touch the tensors. */
    private void runInTurn(Batch batch, Lease tensors) {
        try {
            batch.calls().forEach(call -> runner.admit(call, false));
            try {
                awaitQueued();
                runner.run(batch);
            } catch (RuntimeException | Error e) {
                throw connection.fail(e);
            }
        } finally {
            if (!runner.hasAbandonedCall()) {
                tensors.close();
            }
        }
    }

    private void count(Batch batch) {
        batch.transfers().forEach(each -> counters.count(each.call()));
        batch.collectives().forEach(each -> counters.count(each.call()));
    }

    private Completion enqueue(Batch batch, DeviceStream stream) {
        boolean capturing = stream.isCapturing();
        batch.calls().forEach(call -> runner.admit(call, capturing));
        try {
            if (capturing) {
                return runner.enqueue(batch, stream);
            }
            waitIfUnfinished(stream, stream.equals(lastStream) ? null : lastQueued);
            waitIfUnfinished(stream, lastReplay);
            Completion end = runner.enqueue(batch, stream);
            count(batch);
            lastQueued = end;
            lastStream = stream;
            return end;
        } catch (DriverGoneException e) {
            // Breaking the connection would fail the calls that were accepted. Other ranks see it close after those.
            String reason = "a driver that it needs has stopped.";
            connection.depart(reason);
            retire(reason);
            throw e;
        } catch (RuntimeException | Error e) {
            throw connection.fail(e);
        }
    }

    private static void waitIfUnfinished(DeviceStream stream, @Nullable Completion earlier) {
        if (earlier != null && !earlier.isDone()) {
            stream.waitFor(earlier);
        }
    }

    private void awaitQueued() {
        if (lastQueued != null) {
            // Its failure is the application's to see, and concerns later calls only if it broke the connection.
            if (!lastQueued.isDone()) {
                Completion.of(lastQueued.stage().exceptionally(_ -> null)).await(timeout);
            }
            lastQueued = null;
            lastStream = null;
            connection.requireInStep();
        }
        Completion replay = lastReplay;
        if (replay != null) {
            replay.await(timeout);
        }
    }

    private void enter() {
        try {
            if (!order.tryLock()) {
                order.lockInterruptibly();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new WaitInterruptedException("Interrupted while another thread was using the " + this + ".");
        }
        try {
            Supplier<RuntimeException> refused = refusal;
            if (refused != null) {
                throw refused.get();
            }
            connection.requireIntact();
        } catch (RuntimeException e) {
            exit();
            throw e;
        }
    }

    private void exit() {
        order.unlock();
        if (refusal != null) {
            dropOwner();
        }
    }

    private void refuse(Supplier<RuntimeException> why) {
        refusal = why;
        dropOwner();
    }

    /** The owner's hold covers whoever has the lock. If somebody does, they come here again on their way out. */
    private void dropOwner() {
        if (order.tryLock()) {
            // Whoever takes the lock from now on is refused, so the transport can close outside it.
            order.unlock();
            runner.refuseMore();
            connection.dropOwner();
        }
    }

    private static Buffer wrap(Device device, SharedMemory memory, long bytes) {
        AutoCloseable release = memory.release();
        return device.wrapUnchecked(memory.address(), bytes, MemoryKind.HOST, () -> {
            try {
                release.close();
            } catch (Exception e) {
                throw new CollectiveException("Cannot free a shared buffer: " + e, e);
            }
        });
    }

    private static void closeIfPresent(@Nullable Lease lease) {
        if (lease != null) {
            lease.close();
        }
    }

    /** This communicator as a split uses it, on the thread that holds its lock. */
    private final class Splitting implements Split.Parent {
        @Override
        public int rank() {
            return validator.rank();
        }

        @Override
        public int size() {
            return validator.size();
        }

        @Override
        public Device device() {
            return validator.device();
        }

        @Override
        public CollectiveSettings settings() {
            return settings.with(timeout);
        }

        @Override
        public Bootstrap.Origin origin() {
            return origin;
        }

        @Override
        public TransportLink.@Nullable Served mpi() {
            return link != null && link.reach() == Reach.MPI_WORLD ? link.current() : null;
        }

        @Override
        public byte[] allGather(byte[] own) {
            return together(() -> {
                try (Tensor send = device().allocate(DataType.UINT8, own.length);
                        Tensor all = device().allocate(DataType.UINT8, (long) own.length * size())) {
                    send.write(own);
                    Batch batch = BatchBuilder.collect(validator, timeout, calls -> calls.allGather(send, all));
                    runInTurn(batch, batch.lease());
                    return all.toByteArray();
                }
            });
        }

        @Override
        public <T> T together(Supplier<T> step) {
            try {
                connection.requireIntact();
                return step.get();
            } catch (RuntimeException | Error e) {
                throw connection.fail(e);
            }
        }
    }
}
