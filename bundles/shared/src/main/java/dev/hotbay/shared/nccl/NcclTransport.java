package dev.hotbay.shared.nccl;

import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.DeviceTransport;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.TransportHandle;
import dev.hotbay.core.HotbayException;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.shared.concurrent.PlatformThreads;
import dev.hotbay.shared.transport.CommunicatorHandle;
import dev.hotbay.shared.transport.PollingWait;
import dev.hotbay.shared.transport.VendorProvider;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** One rank's NCCL or RCCL communicator. */
final class NcclTransport implements DeviceTransport {
    private static final Duration FLUSHING = Duration.ofSeconds(5);
    private static final Map<DataType, Integer> INTEGERS = Map.of(
            DataType.INT8, Nccl.INT8,
            DataType.UINT8, Nccl.UINT8,
            DataType.INT32, Nccl.INT32,
            DataType.UINT32, Nccl.UINT32,
            DataType.INT64, Nccl.INT64,
            DataType.UINT64, Nccl.UINT64);
    private static final Map<DataType, Integer> FLOATS = Map.of(
            DataType.FLOAT16, Nccl.FLOAT16,
            DataType.BFLOAT16, Nccl.BFLOAT16,
            DataType.FLOAT32, Nccl.FLOAT32,
            DataType.FLOAT64, Nccl.FLOAT64);

    private final NcclLibrary nccl;
    private final CommunicatorHandle communicator;

    NcclTransport(NcclLibrary nccl, TransportHandle handle) {
        this.nccl = nccl;
        this.communicator = new CommunicatorHandle(nccl.vendor(), handle);
    }

    /** Some releases keep a join's state in the thread that began it, which must live and do nothing else meanwhile. */
    static NcclTransport join(NcclLibrary nccl, Roster roster) {
        PlatformThreads thread = new PlatformThreads("hotbay-join-" + nccl.vendor(), 1);
        try {
            return thread.call(() -> joinOnThisThread(nccl, roster));
        } finally {
            thread.stop();
        }
    }

    private static NcclTransport joinOnThisThread(NcclLibrary nccl, Roster roster) {
        long handle = VendorProvider.inContext(
                roster.device(), () -> nccl.startJoining(roster.size(), roster.id(), roster.rank()));
        NcclTransport transport =
                new NcclTransport(nccl, CommunicatorHandle.describe(nccl.library(), roster.device(), handle));
        try {
            transport.communicator.use(_ -> transport.awaitReady(Nccl.COMM_INIT_RANK_CONFIG, roster.timeout(), handle));
            return transport;
        } catch (RuntimeException failure) {
            transport.abort();
            transport.close();
            throw failure;
        }
    }

    @Override
    public boolean supports(Call call) {
        return switch (call.operation()) {
            // Releases differ in how they average integers, and some give zeros.
            case ALL_REDUCE, REDUCE, REDUCE_SCATTER ->
                FLOATS.containsKey(call.dataType())
                        || (INTEGERS.containsKey(call.dataType()) && call.reduction() != ReduceOp.AVG);
            case BROADCAST, ALL_GATHER, SEND, RECEIVE -> true;
            case GATHER, SCATTER, ALL_TO_ALL, BARRIER -> false;
        };
    }

    @Override
    public void enqueue(List<? extends Call> calls, long stream) {
        Call first = calls.getFirst();
        communicator.use(handle -> {
            int code = calls.size() == 1 ? enqueue(first, handle, stream) : group(calls, handle, stream);
            // Until then the work is not on the stream, and whatever follows would overtake it. NCCL connects ranks
            // only when they first need it, so a first call lasts until the other ranks have made theirs.
            if (code == NcclResult.IN_PROGRESS) {
                awaitReady("Queueing the " + first.operation(), first.timeout(), handle);
            }
        });
    }

    /** Skips a communicator that is in use, as that thread meets any error itself. */
    @Override
    public void check() {
        communicator.useIfIdle(handle -> isReady("Queued work", handle));
    }

    @Override
    public Optional<TransportHandle> handOver() {
        return communicator.handOver();
    }

    @Override
    public void abort() {
        communicator.abort(handle -> call(Nccl.COMM_ABORT, handle));
    }

    @Override
    public void close() {
        communicator.close(this::destroy);
    }

    /** Lets the last sends leave, as an abort would cut them off; but waits for no rank that has died. */
    private void destroy(long handle) {
        try {
            call(Nccl.COMM_FINALIZE, handle);
            PollingWait.await(Nccl.COMM_FINALIZE, FLUSHING, () -> isReady(Nccl.COMM_FINALIZE, handle));
        } catch (HotbayException failure) {
            call(Nccl.COMM_ABORT, handle);
            throw failure;
        }
        call(Nccl.COMM_DESTROY, handle);
    }

    /** A group belongs to the OS thread that started it. Hotbay calls {@link #enqueue} on a platform thread. */
    private int group(List<? extends Call> calls, long handle, long stream) {
        call(Nccl.GROUP_START);
        try {
            for (Call call : calls) {
                enqueue(call, handle, stream);
            }
        } catch (RuntimeException failure) {
            // An open group would swallow this thread's later calls, other libraries' too.
            nccl.call(Nccl.GROUP_END);
            throw failure;
        }
        return call(Nccl.GROUP_END);
    }

    private int enqueue(Call c, long handle, long stream) {
        return switch (c.operation()) {
            case ALL_REDUCE ->
                call(Nccl.ALL_REDUCE, c.send(), c.receive(), c.count(), type(c), reduction(c), handle, stream);
            case REDUCE ->
                call(Nccl.REDUCE, c.send(), c.receive(), c.count(), type(c), reduction(c), c.peer(), handle, stream);
            case REDUCE_SCATTER ->
                call(Nccl.REDUCE_SCATTER, c.send(), c.receive(), c.count(), type(c), reduction(c), handle, stream);
            case BROADCAST ->
                call(Nccl.BROADCAST, c.send(), c.receive(), c.byteSize(), Nccl.UINT8, c.peer(), handle, stream);
            case ALL_GATHER -> call(Nccl.ALL_GATHER, c.send(), c.receive(), c.byteSize(), Nccl.UINT8, handle, stream);
            case SEND -> call(Nccl.SEND, c.send(), c.byteSize(), Nccl.UINT8, c.peer(), handle, stream);
            case RECEIVE -> call(Nccl.RECV, c.receive(), c.byteSize(), Nccl.UINT8, c.peer(), handle, stream);
            case GATHER, SCATTER, ALL_TO_ALL, BARRIER ->
                throw new IllegalArgumentException(nccl.vendor() + " has no " + c.operation() + ".");
        };
    }

    private void awaitReady(Object what, Duration timeout, long handle) {
        PollingWait.await(what, timeout, () -> {
            communicator.requireOpen();
            return isReady(what, handle);
        });
    }

    private boolean isReady(Object what, long handle) {
        return nccl.check(what, nccl.state(handle)) == NcclResult.SUCCESS;
    }

    private int call(CFunction function, long... arguments) {
        return nccl.check(function, nccl.call(function, arguments));
    }

    private static int type(Call call) {
        return Objects.requireNonNull(FLOATS.getOrDefault(call.dataType(), INTEGERS.get(call.dataType())));
    }

    private static int reduction(Call call) {
        return switch (call.reduction()) {
            case SUM -> Nccl.SUM;
            case PRODUCT -> Nccl.PROD;
            case MIN -> Nccl.MIN;
            case MAX -> Nccl.MAX;
            case AVG -> Nccl.AVG;
        };
    }
}
