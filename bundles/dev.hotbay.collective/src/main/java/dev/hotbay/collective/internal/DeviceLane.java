package dev.hotbay.collective.internal;

import dev.hotbay.collective.spi.DeviceTransport;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.shared.collective.Element;
import dev.hotbay.shared.collective.Kernels;
import dev.hotbay.shared.collective.Reducer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The lane to a vendor's transport. It composes what the vendor lacks, and has the watchdog time what is queued. */
final class DeviceLane implements Lane {
    private static final Duration WAIT_SLICE = Duration.ofMillis(100);
    /** The most device memory that a composed reduction gathers at once. */
    private static final int GATHERED_BYTES = 16 << 20;

    private final String name;
    private final DeviceTransport transport;
    private final Connection connection;
    private final Rules rules;
    private final boolean mayFallBack;
    private final Watchdog watchdog;
    private final Set<String> announced;
    private final Object vendorLock = new Object();
    private @Nullable DeviceStream ownStream;

    /** @param announced the warnings that this bundle has logged */
    DeviceLane(
            String name,
            DeviceTransport transport,
            Connection connection,
            Rules rules,
            boolean mayFallBack,
            Watchdog watchdog,
            Set<String> announced) {
        this.name = name;
        this.transport = transport;
        this.connection = connection;
        this.rules = rules;
        this.mayFallBack = mayFallBack;
        this.watchdog = watchdog;
        this.announced = announced;
    }

    @Override
    public void admit(CheckedCall call, boolean capturing) {
        if (transport.supports(call)) {
            return;
        }
        switch (call.operation()) {
            case GATHER, SCATTER, ALL_TO_ALL, BARRIER -> {}
            case ALL_REDUCE, REDUCE, REDUCE_SCATTER -> admitReductionOnHost(call, capturing);
            default -> throw Lane.lacks(name, call);
        }
    }

    @Override
    public void run(Batch batch) {
        if (ownStream == null) {
            ownStream = rules.device().newStream();
        }
        Completion end = enqueue(batch, ownStream);
        // In slices, since an abort does not free every vendor's stream.
        while (!end.isDone()) {
            try {
                end.await(WAIT_SLICE);
            } catch (WaitTimeoutException e) {
                connection.requireIntact();
            }
        }
        end.await();
    }

    @Override
    public Completion enqueue(Batch batch, DeviceStream stream) {
        List<Leasable> held = batch.heldWith(connection);
        Completion end = null;
        for (Batch.Copy copy : batch.copies()) {
            end = stream.copy(copy.source(), copy.target());
        }
        List<CheckedCall> transfers = batch.transfers().stream()
                .map(Request::call)
                .filter(call -> call.byteSize() > 0)
                .toList();
        if (!transfers.isEmpty()) {
            end = submit(transfers, held, stream);
        }
        for (Request request : batch.collectives()) {
            if (request.call().byteSize() > 0 || request.call().operation() == Operation.BARRIER) {
                end = enqueue(request, held, stream);
            }
        }
        return end == null ? stream.enqueueForeign(held, _ -> {}) : end;
    }

    @Override
    public void refuseMore() {
        if (ownStream != null) {
            ownStream.close();
        }
    }

    private void admitReductionOnHost(CheckedCall call, boolean capturing) {
        String lack = name + " has no " + call.operation() + " (" + call.reduction() + ") of " + call.dataType();
        if (capturing) {
            throw new IllegalStateException(lack + ", and reducing on the host instead cannot be captured.");
        }
        if (!mayFallBack) {
            throw new UnavailableException(lack + ", and collective.fallback=false forbids reducing on the host.");
        }
        if (announced.add(name)) {
            LoggerFactory.getLogger(DeviceLane.class)
                    .warn("{}. This and any other reduction that it lacks is gathered and reduced on the host.", lack);
        }
    }

    private Completion enqueue(Request request, List<Leasable> held, DeviceStream stream) {
        CheckedCall call = request.call();
        if (call.operation() == Operation.ALL_TO_ALL && call.send() == call.receive()) {
            Tensor data = Objects.requireNonNull(request.send());
            try (Buffer copy = stream.allocate(data.byteSize());
                    Tensor input = copy.tensor(DataType.UINT8, copy.byteSize())) {
                stream.copy(data, input);
                Request apart = new Request(call.at(input.address(), call.receive()), input, data);
                return enqueue(apart, List.of(input, data, connection), stream);
            }
        }
        if (transport.supports(call)) {
            return submit(List.of(call), held, stream);
        }
        if (call.operation() == Operation.BARRIER) {
            try (Buffer marks = stream.allocate(rules.size())) {
                long own = marks.address() + rules.rank();
                CheckedCall gather =
                        CheckedCall.ofBytes(Operation.ALL_GATHER, own, marks.address(), 1, 0, call.timeout());
                return submit(List.of(gather), List.of(marks, connection), stream);
            }
        }
        return call.operation().reduces() ? reduceOnHost(request, stream) : asTransfers(request, held, stream);
    }

    /** Gather, scatter and all-to-all. */
    private Completion asTransfers(Request request, List<Leasable> held, DeviceStream stream) {
        CheckedCall call = request.call();
        long bytes = call.byteSize();
        long sendStride = call.operation() == Operation.GATHER ? 0 : bytes;
        long receiveStride = call.operation() == Operation.SCATTER ? 0 : bytes;
        Tensor send = request.send();
        Tensor receive = request.receive();
        long ownSend = rules.rank() * sendStride;
        long ownReceive = rules.rank() * receiveStride;
        if (send != null && receive != null && call.send() + ownSend != call.receive() + ownReceive) {
            try (Buffer source = part(send, ownSend, bytes);
                    Buffer target = part(receive, ownReceive, bytes)) {
                stream.copy(source, target);
            }
        }
        List<CheckedCall> transfers = new ArrayList<>();
        for (int peer = 0; peer < rules.size(); peer++) {
            if (peer != rules.rank() && send != null && (sendStride != 0 || peer == call.peer())) {
                long from = call.send() + peer * sendStride;
                transfers.add(CheckedCall.ofBytes(Operation.SEND, from, 0, bytes, peer, call.timeout()));
            }
            if (peer != rules.rank() && receive != null && (receiveStride != 0 || peer == call.peer())) {
                long to = call.receive() + peer * receiveStride;
                transfers.add(CheckedCall.ofBytes(Operation.RECEIVE, 0, to, bytes, peer, call.timeout()));
            }
        }
        return transfers.isEmpty() ? stream.enqueueForeign(held, _ -> {}) : submit(transfers, held, stream);
    }

    /** Gathers every rank's input piece by piece, and reduces on the host the pieces that this rank is to get. */
    private Completion reduceOnHost(Request request, DeviceStream stream) {
        CheckedCall call = request.call();
        Tensor send = Objects.requireNonNull(request.send());
        Tensor receive = request.receive();
        int parts = call.operation() == Operation.REDUCE_SCATTER ? rules.size() : 1;
        int pieceBytes = (int) Math.min(call.byteSize(), Math.max(64, GATHERED_BYTES / rules.size() & -64));
        Completion end = Completion.done();
        try (Buffer gathered = stream.allocate((long) pieceBytes * rules.size())) {
            for (int part = 0; part < parts; part++) {
                for (long at = 0; at < call.byteSize(); at += pieceBytes) {
                    int length = (int) Math.min(pieceBytes, call.byteSize() - at);
                    long from = call.send() + part * call.byteSize() + at;
                    CheckedCall gather = CheckedCall.ofBytes(
                            Operation.ALL_GATHER, from, gathered.address(), length, 0, call.timeout());
                    end = submit(List.of(gather), List.of(send, gathered, connection), stream);
                    if (receive != null && (parts == 1 || part == rules.rank())) {
                        try (Buffer target = part(receive, at, length)) {
                            end = stream.enqueueHost(
                                    List.of(gathered, target), () -> fold(call, gathered, target, length));
                        }
                    }
                }
            }
        }
        return end;
    }

    private void fold(CheckedCall call, Buffer gathered, Buffer target, int length) {
        connection.requireIntact();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment pieces = arena.allocate((long) length * rules.size(), 64);
            gathered.read(0, pieces);
            Reducer reducer = new Reducer(new Kernels(), rules.size());
            for (int peer = 0; peer < rules.size(); peer++) {
                reducer.input(peer, pieces.address() + (long) peer * length);
            }
            reducer.reduce(Element.of(call.dataType()), call.reduction(), pieces.address(), length);
            target.write(pieces.asSlice(0, length));
        } catch (RuntimeException | Error e) {
            throw connection.fail(e);
        }
    }

    private Completion submit(List<CheckedCall> calls, List<Leasable> held, DeviceStream stream) {
        Completion end = stream.enqueueForeign(held, handle -> handOver(calls, handle));
        if (!stream.isCapturing()) {
            watchdog.watch(end, calls.getFirst(), calls.getFirst().timeout());
        }
        return end;
    }

    /** A capture is not ordered after other streams' calls, so their callbacks can meet here. */
    private void handOver(List<CheckedCall> calls, long stream) {
        synchronized (vendorLock) {
            try {
                connection.requireIntact();
                transport.enqueue(calls, stream);
            } catch (RuntimeException | Error e) {
                // At once, or the other ranks would take the next call on this stream for the one that failed.
                throw connection.note(e);
            }
        }
    }

    private static Buffer part(Tensor tensor, long offset, long bytes) {
        try (Buffer whole = tensor.asBuffer()) {
            return whole.slice(offset, bytes);
        }
    }
}
