package dev.hotbay.collective.internal.run;

import dev.hotbay.collective.internal.call.Batch;
import dev.hotbay.collective.internal.call.CallValidator;
import dev.hotbay.collective.internal.call.CheckedCall;
import dev.hotbay.collective.internal.call.LayoutCheck;
import dev.hotbay.collective.internal.call.TensorCall;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.shared.collective.ElementType;
import dev.hotbay.shared.collective.ReduceKernels;
import dev.hotbay.shared.collective.Reducer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Runs calls on a vendor's transport, and composes those that the vendor lacks. */
public final class DeviceRunner implements CallRunner {
    private static final Duration WAIT_SLICE = Duration.ofMillis(100);
    /** The most device memory that a composed reduction gathers at once. */
    private static final int GATHERED_BYTES = 16 << 20;

    private final String name;
    private final DeviceLauncher launcher;
    private final Connection connection;
    private final Device device;
    private final int rank;
    private final int size;
    private final boolean mayFallBack;
    private final Set<String> warned;
    private final LongAdder reducedOnHost;
    /** For blocking calls. */
    private @Nullable DeviceStream ownStream;

    /** @param warned the warnings that this bundle has logged */
    public DeviceRunner(
            String name,
            DeviceLauncher launcher,
            Connection connection,
            CallValidator validator,
            boolean mayFallBack,
            Set<String> warned,
            LongAdder reducedOnHost) {
        this.reducedOnHost = reducedOnHost;
        this.name = name;
        this.launcher = launcher;
        this.connection = connection;
        this.device = validator.device();
        this.rank = validator.rank();
        this.size = validator.size();
        this.mayFallBack = mayFallBack;
        this.warned = warned;
    }

    @Override
    public void admit(CheckedCall call, boolean capturing) {
        if (capturing && call.permutedLayout() != null && size > 1) {
            throw new IllegalStateException(
                    "A " + call.operation() + " of a permuted tensor compares the ranks' layouts"
                            + " on the host, and cannot be captured. Capture it on a contiguous view of the same memory.");
        }
        if (call.formFor(launcher.transport()) != null) {
            return;
        }
        switch (call.operation()) {
            case GATHER, SCATTER, ALL_TO_ALL, BARRIER -> {}
            case ALL_REDUCE, REDUCE, REDUCE_SCATTER -> admitReductionOnHost(call, capturing);
            default -> throw CallRunner.lacks(name, call);
        }
    }

    @Override
    public void run(Batch batch) {
        if (ownStream == null) {
            ownStream = device.newStream();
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
        List<Leasable> tensors = batch.holds();
        Completion end = batch.copies().isEmpty() ? null : CallRunner.enqueueCopies(batch.copies(), batch, stream);
        List<CheckedCall> transfers = batch.transfers().stream()
                .map(TensorCall::call)
                .filter(call -> call.byteSize() > 0)
                .toList();
        if (LayoutCheck.isNeeded(transfers)) {
            end = checkLayouts(transfers, tensors, stream);
        } else if (!transfers.isEmpty()) {
            end = launcher.launch(transfers, tensors, stream);
        }
        for (TensorCall collective : batch.collectives()) {
            CheckedCall call = collective.call();
            if (call.permutedLayout() != null && size > 1) {
                checkLayouts(List.of(call), tensors, stream);
            }
            if (call.byteSize() > 0 || call.operation() == Operation.BARRIER) {
                end = enqueue(collective, tensors, stream);
            }
        }
        return end == null ? mark(tensors, stream) : end;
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
        if (warned.add(name)) {
            LoggerFactory.getLogger(DeviceRunner.class)
                    .warn("{}. This and any other reduction that it lacks is gathered and reduced on the host.", lack);
        }
    }

    private Completion enqueue(TensorCall collective, List<Leasable> tensors, DeviceStream stream) {
        CheckedCall call = collective.call();
        if (call.operation() == Operation.ALL_TO_ALL && call.send() == call.receive()) {
            Tensor data = Objects.requireNonNull(collective.send());
            return withScratch(collective, data.byteSize(), stream, copy -> {
                try (Tensor input = copy.tensor(DataType.UINT8, copy.byteSize())) {
                    stream.copy(data, input);
                    TensorCall apart =
                            new TensorCall(call.at(input.address(), call.receive()), input, collective.receive());
                    return enqueue(apart, plus(tensors, input.forReading()), stream);
                }
            });
        }
        CheckedCall form = call.formFor(launcher.transport());
        if (form == null) {
            return switch (call.operation()) {
                case BARRIER -> barrier(collective, tensors, stream);
                case GATHER, SCATTER, ALL_TO_ALL -> asTransfers(collective, tensors, stream);
                default -> reduceOnHost(collective, tensors, stream);
            };
        }
        if (call.operation() == Operation.REDUCE
                && collective.receive() == null
                && launcher.transport().reducesIntoEveryRank()) {
            return withScratch(
                    collective,
                    call.byteSize(),
                    stream,
                    result -> launcher.launch(
                            List.of(form.at(call.send(), result.address())),
                            plus(tensors, result.forWriting()),
                            stream));
        }
        return launcher.launch(List.of(form), tensors, stream);
    }

    private Completion barrier(TensorCall barrier, List<Leasable> tensors, DeviceStream stream) {
        return withScratch(barrier, size, stream, marks -> {
            CheckedCall gather = CheckedCall.ofBytes(
                    Operation.ALL_GATHER,
                    marks.address() + rank,
                    marks.address(),
                    1,
                    0,
                    barrier.call().timeout());
            return launcher.launch(List.of(gather), plus(tensors, marks.forWriting()), stream);
        });
    }

    private Completion checkLayouts(List<CheckedCall> calls, List<Leasable> tensors, DeviceStream stream) {
        LayoutCheck check = new LayoutCheck(calls, rank, size);
        try (Buffer onHost = device.allocatePinned(check.byteSize());
                Buffer digests = stream.allocate(check.byteSize())) {
            onHost.withSegment(check::fill);
            stream.copy(onHost, digests);
            launcher.launch(check.exchange(digests.address()), plus(tensors, digests), stream);
            stream.copy(digests, onHost);
            return hostStep(plus(tensors, onHost.forReading()), stream, () -> onHost.withSegment(check::verify));
        }
    }

    /** Gather, scatter and all-to-all. */
    private Completion asTransfers(TensorCall collective, List<Leasable> tensors, DeviceStream stream) {
        CheckedCall call = collective.call();
        long bytes = call.byteSize();
        long sendStride = call.operation() == Operation.GATHER ? 0 : bytes;
        long receiveStride = call.operation() == Operation.SCATTER ? 0 : bytes;
        Tensor send = collective.send();
        Tensor receive = collective.receive();
        long ownSend = rank * sendStride;
        long ownReceive = rank * receiveStride;
        if (send != null && receive != null && call.send() + ownSend != call.receive() + ownReceive) {
            try (Buffer source = part(send, ownSend, bytes);
                    Buffer target = part(receive, ownReceive, bytes)) {
                stream.copy(source, target);
            }
        }
        List<CheckedCall> transfers = new ArrayList<>();
        for (int peer = 0; peer < size; peer++) {
            if (peer != rank && send != null && (sendStride != 0 || peer == call.peer())) {
                long from = call.send() + peer * sendStride;
                transfers.add(CheckedCall.ofBytes(Operation.SEND, from, 0, bytes, peer, call.timeout()));
            }
            if (peer != rank && receive != null && (receiveStride != 0 || peer == call.peer())) {
                long to = call.receive() + peer * receiveStride;
                transfers.add(CheckedCall.ofBytes(Operation.RECEIVE, 0, to, bytes, peer, call.timeout()));
            }
        }
        return transfers.isEmpty() ? mark(tensors, stream) : launcher.launch(transfers, tensors, stream);
    }

    private Completion reduceOnHost(TensorCall collective, List<Leasable> tensors, DeviceStream stream) {
        reducedOnHost.increment();
        Tensor receive = collective.receive();
        if (receive == null) {
            return reduceInPieces(collective, null, tensors, stream);
        }
        if (receive.isContiguous()) {
            try (Buffer result = receive.asBuffer()) {
                return reduceInPieces(collective, result, tensors, stream);
            }
        }
        // A permuted tensor cannot be cut into ranges of bytes.
        return withScratch(collective, receive.byteSize(), stream, result -> {
            reduceInPieces(collective, result, tensors, stream);
            try (Tensor permuted = result.tensor(0, receive.layout())) {
                return hostStep(plus(tensors, permuted.forReading()), stream, () -> permuted.copyTo(receive));
            }
        });
    }

    /** Gathers every rank's input piece by piece, and reduces on the host the pieces that this rank is to get. */
    private Completion reduceInPieces(
            TensorCall collective, @Nullable Buffer result, List<Leasable> tensors, DeviceStream stream) {
        CheckedCall call = collective.call();
        int parts = call.operation() == Operation.REDUCE_SCATTER ? size : 1;
        int pieceBytes = (int) Math.min(call.byteSize(), Math.max(64, GATHERED_BYTES / size & -64));
        return withScratch(collective, (long) pieceBytes * size, stream, gathered -> {
            Completion end = Completion.done();
            for (int part = 0; part < parts; part++) {
                for (long at = 0; at < call.byteSize(); at += pieceBytes) {
                    int length = (int) Math.min(pieceBytes, call.byteSize() - at);
                    long from = call.send() + part * call.byteSize() + at;
                    CheckedCall gather = CheckedCall.ofBytes(
                            Operation.ALL_GATHER, from, gathered.address(), length, 0, call.timeout());
                    end = launcher.launch(List.of(gather), plus(tensors, gathered.forWriting()), stream);
                    if (result != null && (parts == 1 || part == rank)) {
                        end = fold(collective, gathered, result, at, length, tensors, stream);
                    }
                }
            }
            return end;
        });
    }

    private Completion fold(
            TensorCall collective,
            Buffer gathered,
            Buffer result,
            long at,
            int length,
            List<Leasable> tensors,
            DeviceStream stream) {
        CheckedCall call = collective.call();
        boolean isolated = collective.isIsolated();
        try (Buffer pieces = gathered.slice(0, (long) length * size);
                Buffer target = result.slice(at, length)) {
            return hostStep(plus(tensors, pieces.forReading(), target.forWriting()), stream, () -> {
                StagingBuffer staged = StagingBuffer.allocate(device, pieces, isolated);
                try {
                    staged.download(pieces);
                    Reducer reducer = new Reducer(new ReduceKernels(), size);
                    for (int peer = 0; peer < size; peer++) {
                        reducer.input(peer, staged.address() + (long) peer * length);
                    }
                    reducer.reduce(
                            ElementType.of(call.dataType(), call.reduction()),
                            call.reduction(),
                            staged.address(),
                            length);
                    staged.upload(target);
                } finally {
                    staged.release(false);
                }
            });
        }
    }

    /** Queues the part of a call that runs on the host. */
    private Completion hostStep(List<Leasable> memory, DeviceStream stream, Runnable step) {
        return stream.enqueueHost(plus(memory, connection), () -> {
            connection.requireIntact();
            try {
                step.run();
            } catch (RuntimeException | Error e) {
                throw connection.fail(e);
            }
        });
    }

    /** Queues nothing but the holds, for an end that fails if the inputs or the connection have. */
    private Completion mark(List<Leasable> memory, DeviceStream stream) {
        return stream.enqueueForeign(plus(memory, connection), _ -> {});
    }

    /** Lends device memory to the work that a function queues, and clears an isolated scope's bytes out of it after. */
    private static Completion withScratch(
            TensorCall purpose, long bytes, DeviceStream stream, Function<Buffer, Completion> work) {
        try (Buffer scratch = stream.allocate(bytes)) {
            try {
                return work.apply(scratch);
            } finally {
                if (purpose.isIsolated()) {
                    stream.fill(scratch, (byte) 0);
                }
            }
        }
    }

    private static List<Leasable> plus(List<Leasable> holds, Leasable... more) {
        return Stream.concat(holds.stream(), Stream.of(more)).toList();
    }

    private static Buffer part(Tensor tensor, long offset, long bytes) {
        try (Buffer whole = tensor.asBuffer()) {
            return whole.slice(offset, bytes);
        }
    }
}
