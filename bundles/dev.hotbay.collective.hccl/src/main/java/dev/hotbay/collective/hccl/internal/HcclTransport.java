package dev.hotbay.collective.hccl.internal;

import static dev.hotbay.collective.hccl.internal.Hccl.HCCL_DATA_TYPE_UINT8;
import static java.lang.foreign.MemoryLayout.PathElement.groupElement;

import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.DeviceTransport;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.TransportHandle;
import dev.hotbay.device.Device;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.concurrent.PlatformThreads;
import dev.hotbay.shared.transport.CommunicatorHandle;
import dev.hotbay.shared.transport.PollingWait;
import dev.hotbay.shared.transport.VendorProvider;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** One rank's HCCL communicator. */
final class HcclTransport implements DeviceTransport {
    /** The types that Atlas A2 and later NPUs reduce. */
    private static final Map<DataType, Integer> TYPES = Map.of(
            DataType.INT8, Hccl.HCCL_DATA_TYPE_INT8,
            DataType.INT16, Hccl.HCCL_DATA_TYPE_INT16,
            DataType.INT32, Hccl.HCCL_DATA_TYPE_INT32,
            DataType.INT64, Hccl.HCCL_DATA_TYPE_INT64,
            DataType.FLOAT16, Hccl.HCCL_DATA_TYPE_FP16,
            DataType.BFLOAT16, Hccl.HCCL_DATA_TYPE_BFP16,
            DataType.FLOAT32, Hccl.HCCL_DATA_TYPE_FP32);

    private static final Set<DataType> WITHOUT_PRODUCT = Set.of(DataType.INT16, DataType.BFLOAT16);

    private static final Map<ReduceOp, Integer> REDUCTIONS = Map.of(
            ReduceOp.SUM, Hccl.HCCL_REDUCE_SUM,
            ReduceOp.PRODUCT, Hccl.HCCL_REDUCE_PROD,
            ReduceOp.MIN, Hccl.HCCL_REDUCE_MIN,
            ReduceOp.MAX, Hccl.HCCL_REDUCE_MAX);

    private static final long ITEM_DIRECTION = itemOffset("sendRecvType");
    private static final long ITEM_BUFFER = itemOffset("buf");
    private static final long ITEM_COUNT = itemOffset("count");
    private static final long ITEM_TYPE = itemOffset("dataType");
    private static final long ITEM_PEER = itemOffset("remoteRank");

    private final HcclLibrary hccl;
    private final Device device;
    private final CommunicatorHandle communicator;

    HcclTransport(HcclLibrary hccl, TransportHandle handle) {
        this.hccl = hccl;
        this.communicator = new CommunicatorHandle("HCCL", handle);
        this.device = communicator.device();
    }

    /** HCCL joins only by blocking, so a caller that runs out of time leaves that to a thread of its own. */
    static HcclTransport join(HcclLibrary hccl, Roster roster) {
        Device device = roster.device();
        int size = roster.size();
        int rank = roster.rank();
        byte[] id = roster.id();
        CompletableFuture<HcclTransport> joining = CompletableFuture.supplyAsync(
                () -> VendorProvider.inContext(
                        device,
                        () -> new HcclTransport(
                                hccl, CommunicatorHandle.describe(hccl.library(), device, hccl.join(size, id, rank)))),
                task -> PlatformThreads.start("hotbay-join-HCCL", task));
        try {
            return PollingWait.resultOf(Hccl.COMM_INIT_ROOT_INFO.name(), roster.timeout(), joining);
        } catch (RuntimeException failure) {
            var _ = joining.thenAccept(HcclTransport::abort);
            throw failure;
        }
    }

    @Override
    public boolean supports(Call call) {
        if (!call.operation().reduces()) {
            // HcclBarrier waits without limit, whatever HCCL_EXEC_TIMEOUT says, so a dead rank would block its stream
            // for good.
            return call.operation() != Operation.GATHER && call.operation() != Operation.BARRIER;
        }
        return TYPES.containsKey(call.dataType())
                && REDUCTIONS.containsKey(call.reduction())
                && !(call.reduction() == ReduceOp.PRODUCT && WITHOUT_PRODUCT.contains(call.dataType()));
    }

    @Override
    public Set<DataType> extraReductionTypes() {
        return Set.of(DataType.INT16);
    }

    /** HCCL refuses a null result on any rank, and one of the 950's algorithms writes a share of it on every rank. */
    @Override
    public boolean reducesIntoEveryRank() {
        return true;
    }

    @Override
    public String recovery() {
        return HcclLibrary.RECOVERY;
    }

    @Override
    public void enqueue(List<? extends Call> calls, long stream) {
        Call first = calls.getFirst();
        communicator.use(handle -> {
            if (first.operation().isPointToPoint()) {
                rounds(calls).forEach(round -> transfer(round, handle, stream));
            } else {
                enqueue(first, handle, stream);
            }
        });
    }

    @Override
    public void check() {
        communicator.useIfIdle(hccl::checkQueuedWork);
    }

    @Override
    public Optional<TransportHandle> handOver() {
        return communicator.handOver();
    }

    /** HCCL has no abort: destroying the communicator is what ends its work. */
    @Override
    public void abort() {
        communicator.abort(handle -> {
            AtomicBoolean reached = new AtomicBoolean();
            try {
                device.runForeign(() -> {
                    reached.set(true);
                    destroy(handle);
                });
            } finally {
                if (!reached.get()) {
                    // The device is lost, or its driver has left.
                    device.releaseForeign(() -> destroy(handle));
                }
            }
        });
    }

    @Override
    public void close() {
        communicator.close(this::destroy);
    }

    private void destroy(long handle) {
        hccl.call(Hccl.COMM_DESTROY, handle);
    }

    private int enqueue(Call c, long handle, long stream) {
        return switch (c.operation()) {
            case ALL_REDUCE ->
                hccl.call(Hccl.ALL_REDUCE, c.send(), c.receive(), c.count(), type(c), reduction(c), handle, stream);
            case REDUCE ->
                hccl.call(
                        Hccl.REDUCE, c.send(), c.receive(), c.count(), type(c), reduction(c), c.peer(), handle, stream);
            case REDUCE_SCATTER ->
                hccl.call(Hccl.REDUCE_SCATTER, c.send(), c.receive(), c.count(), type(c), reduction(c), handle, stream);
            case BROADCAST ->
                hccl.call(Hccl.BROADCAST, c.receive(), c.byteSize(), HCCL_DATA_TYPE_UINT8, c.peer(), handle, stream);
            case ALL_GATHER ->
                hccl.call(Hccl.ALL_GATHER, c.send(), c.receive(), c.byteSize(), HCCL_DATA_TYPE_UINT8, handle, stream);
            case SCATTER ->
                hccl.call(
                        Hccl.SCATTER,
                        c.send(),
                        c.receive(),
                        c.byteSize(),
                        HCCL_DATA_TYPE_UINT8,
                        c.peer(),
                        handle,
                        stream);
            case ALL_TO_ALL ->
                hccl.call(
                        Hccl.ALL_TO_ALL,
                        c.send(),
                        c.byteSize(),
                        HCCL_DATA_TYPE_UINT8,
                        c.receive(),
                        c.byteSize(),
                        HCCL_DATA_TYPE_UINT8,
                        handle,
                        stream);
            case BARRIER, GATHER, SEND, RECEIVE ->
                throw new IllegalArgumentException("HCCL has no collective " + c.operation() + ".");
        };
    }

    /**
     * Puts the n-th send to each peer, and the n-th receive from it, in round n. A batch may hold only one of each: older
     * releases forbid a second, and the 950 sorts them by size, which would change their order.
     */
    private static List<List<Call>> rounds(List<? extends Call> calls) {
        List<List<Call>> rounds = new ArrayList<>();
        Map<Integer, Integer> sends = new HashMap<>();
        Map<Integer, Integer> receives = new HashMap<>();
        for (Call call : calls) {
            int nth = (call.operation() == Operation.SEND ? sends : receives).merge(call.peer(), 1, Integer::sum);
            if (nth > rounds.size()) {
                rounds.add(new ArrayList<>());
            }
            rounds.get(nth - 1).add(call);
        }
        return rounds;
    }

    /** Even a single transfer goes as a batch, since the other end may be part of one. */
    private int transfer(List<? extends Call> calls, long handle, long stream) {
        long itemBytes = Hccl.SEND_RECV_ITEM.byteSize();
        try (Scratch items = Scratch.take(itemBytes * calls.size())) {
            long item = 0;
            for (Call call : calls) {
                boolean sends = call.operation() == Operation.SEND;
                items.setInt(item + ITEM_DIRECTION, sends ? Hccl.HCCL_SEND : Hccl.HCCL_RECV);
                items.setLong(item + ITEM_BUFFER, sends ? call.send() : call.receive());
                items.setLong(item + ITEM_COUNT, call.byteSize());
                items.setInt(item + ITEM_TYPE, HCCL_DATA_TYPE_UINT8);
                items.setInt(item + ITEM_PEER, call.peer());
                item += itemBytes;
            }
            return hccl.call(Hccl.BATCH_SEND_RECV, items.address(), calls.size(), handle, stream);
        }
    }

    private static int type(Call call) {
        return Objects.requireNonNull(TYPES.get(call.dataType()));
    }

    private static int reduction(Call call) {
        return Objects.requireNonNull(REDUCTIONS.get(call.reduction()));
    }

    private static long itemOffset(String member) {
        return Hccl.SEND_RECV_ITEM.byteOffset(groupElement(member));
    }
}
