package dev.hotbay.collective.internal.run;

import dev.hotbay.collective.internal.call.Batch;
import dev.hotbay.collective.internal.call.CheckedCall;
import dev.hotbay.collective.internal.call.TensorCall;
import dev.hotbay.collective.spi.HostTransport.SharedMemory;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.core.Completion;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Runs calls on a transport of host memory, on the caller's thread or as a stream's host task. Device tensors are staged
 * whole, so that the transport sees the application's own counts, and ranks with and without a device can be mixed.
 */
public final class HostRunner implements CallRunner {
    private final String name;
    private final HostCollectives collectives;
    private final Connection connection;
    private final Device device;

    /** For the transport of that name, and tensors on that device. */
    public HostRunner(String name, HostCollectives collectives, Connection connection, Device device) {
        this.name = name;
        this.collectives = collectives;
        this.connection = connection;
        this.device = device;
    }

    @Override
    public void admit(CheckedCall call, boolean capturing) {
        if (capturing) {
            throw new IllegalStateException("A " + call.operation() + " over " + name + " runs on the host, and cannot"
                    + " be captured. Make it outside the capture, or use the vendor's transport.");
        }
        if (!collectives.canRun(call)) {
            throw CallRunner.lacks(name, call);
        }
    }

    @Override
    public void run(Batch batch) {
        batch.copies().forEach(copy -> copy.source().copyTo(copy.target()));
        if (!batch.transfers().isEmpty()) {
            runOnHost(batch.transfers(), collectives::transfer);
        }
        for (TensorCall call : batch.collectives()) {
            runOnHost(List.of(call), single -> collectives.run(single.getFirst()));
        }
    }

    @Override
    public Completion enqueue(Batch batch, DeviceStream stream) {

        Completion end = stream.enqueueHost(batch.holds(connection, () -> holdUnlessAbandoned(batch)), () -> {
            connection.requireInStep();
            try {
                run(batch);
            } catch (RuntimeException | Error e) {
                throw connection.fail(e);
            }
        });
        connection.failWith(end);
        return end;
    }

    @Override
    public Optional<SharedMemory> allocate(long bytes, Duration timeout) {
        return device.isHost() ? collectives.allocate(bytes, timeout) : Optional.empty();
    }

    @Override
    public boolean hasAbandonedCall() {
        return collectives.hasAbandonedCall();
    }

    private Lease holdUnlessAbandoned(Batch batch) {
        Lease tensors = batch.leaseInStreamOrder();
        return Lease.of(() -> {
            if (!hasAbandonedCall()) {
                tensors.close();
            }
        });
    }

    private void runOnHost(List<TensorCall> calls, Consumer<List<CheckedCall>> action) {
        if (device.isHost()) {
            action.accept(calls.stream().map(TensorCall::call).toList());
            return;
        }
        List<StagingBuffer> buffers = new ArrayList<>();
        List<Runnable> uploads = new ArrayList<>();
        try {
            action.accept(
                    calls.stream().map(call -> stage(call, buffers, uploads)).toList());
            uploads.forEach(Runnable::run);
        } finally {
            buffers.forEach(buffer -> buffer.release(hasAbandonedCall()));
        }
    }

    /** Downloads the input, notes the upload of the result, and returns the same call on host memory. */
    private CheckedCall stage(TensorCall original, List<StagingBuffer> buffers, List<Runnable> uploads) {
        CheckedCall call = original.call();
        Tensor send = original.send();
        Tensor receive = original.receive();
        long input = 0;
        long result = 0;
        if (send != null) {
            buffers.add(StagingBuffer.allocate(device, send, original.isIsolated()));
            buffers.getLast().download(send);
            input = buffers.getLast().address();
        }
        if (receive != null) {
            boolean inPlace = send != null && call.send() == call.receive() && send.byteSize() == receive.byteSize();
            if (!inPlace) {
                buffers.add(StagingBuffer.allocate(device, receive, original.isIsolated()));
            }
            StagingBuffer output = buffers.getLast();
            uploads.add(() -> output.upload(receive));
            result = output.address();
        }
        if (call.operation() == Operation.BROADCAST) {
            return call.at(buffers.getLast().address(), buffers.getLast().address());
        }
        return call.at(input, result);
    }
}
