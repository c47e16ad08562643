package dev.hotbay.shared.nccl;

import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.DeviceTransport;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.core.HotbayException;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.shared.transport.CommunicatorHandle;
import dev.hotbay.shared.transport.Patience;
import dev.hotbay.shared.transport.PlatformThread;
import dev.hotbay.shared.transport.VendorProvider;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;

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

    private NcclTransport(NcclLibrary nccl, long handle) {
        this.nccl = nccl;
        this.communicator = new CommunicatorHandle(nccl.vendor(), handle);
    }

    /** Some releases keep a join's state in the thread that began it, which must live and do nothing else meanwhile. */
    static NcclTransport join(NcclLibrary nccl, Roster roster) {
        AtomicReference<NcclTransport> joined = new AtomicReference<>();
        PlatformThread.run("hotbay-join-" + nccl.vendor(), () -> joined.set(joinOnThisThread(nccl, roster)));
        return Objects.requireNonNull(joined.get());
    }

    private static NcclTransport joinOnThisThread(NcclLibrary nccl, Roster roster) {
        long handle = VendorProvider.inContext(
                roster.device(), () -> nccl.startJoining(roster.size(), roster.id(), roster.rank()));
        NcclTransport transport = new NcclTransport(nccl, handle);
        try {
            transport.settle(Nccl.COMM_INIT_RANK_CONFIG, roster.timeout());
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
        int code = communicator.use(
                handle -> calls.size() == 1 ? enqueue(first, handle, stream) : group(calls, handle, stream));
        // Until then the work is not on the stream, and whatever follows would overtake it.
        if (code == NcclResult.IN_PROGRESS) {
            settle("Queueing the " + first.operation(), first.timeout());
        }
    }

    @Override
    public void check() {
        isSettled("Queued work");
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
            Patience.await(
                    Nccl.COMM_FINALIZE,
                    FLUSHING,
                    () -> nccl.check(Nccl.COMM_FINALIZE, nccl.state(handle)) == NcclResult.SUCCESS);
        } catch (HotbayException failure) {
            call(Nccl.COMM_ABORT, handle);
            throw failure;
        }
        call(Nccl.COMM_DESTROY, handle);
    }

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

    private void settle(Object what, Duration timeout) {
        Patience.await(what, timeout, () -> isSettled(what));
    }

    private boolean isSettled(Object what) {
        return nccl.check(what, communicator.use(nccl::state)) == NcclResult.SUCCESS;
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
