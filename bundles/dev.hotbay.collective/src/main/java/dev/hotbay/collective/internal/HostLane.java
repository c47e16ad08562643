package dev.hotbay.collective.internal;

import dev.hotbay.collective.spi.HostTransport.SharedMemory;
import dev.hotbay.core.Completion;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The lane to a transport of host memory, which runs on the caller's thread or as a stream's host task. */
final class HostLane implements Lane {
    private final String name;
    private final HostCalls calls;
    private final Connection connection;
    private final @Nullable Device stagedFrom;

    HostLane(String name, HostCalls calls, Connection connection, Device device) {
        this.name = name;
        this.calls = calls;
        this.connection = connection;
        this.stagedFrom = device.isHost() ? null : device;
    }

    @Override
    public void admit(CheckedCall call, boolean capturing) {
        if (capturing) {
            throw new IllegalStateException("A " + call.operation() + " over " + name + " runs on the host, and cannot"
                    + " be captured. Make it outside the capture, or use the vendor's transport.");
        }
        if (!calls.canRun(call)) {
            throw Lane.lacks(name, call);
        }
    }

    @Override
    public void run(Batch batch) {
        batch.copies().forEach(copy -> copy.source().copyTo(copy.target()));
        if (!batch.transfers().isEmpty()) {
            runOnHost(batch.transfers(), calls::transfer);
        }
        for (Request request : batch.collectives()) {
            runOnHost(List.of(request), single -> calls.run(single.getFirst()));
        }
    }

    @Override
    public Completion enqueue(Batch batch, DeviceStream stream) {
        return stream.enqueueHost(batch.heldWith(connection, () -> holdUnlessStranded(batch)), () -> {
            connection.requireIntact();
            try {
                run(batch);
            } catch (RuntimeException | Error e) {
                throw connection.fail(e);
            }
        });
    }

    @Override
    public Optional<SharedMemory> allocate(long bytes, Duration timeout) {
        return stagedFrom == null ? calls.allocate(bytes, timeout) : Optional.empty();
    }

    @Override
    public boolean isStranded() {
        return calls.isStranded();
    }

    private Lease holdUnlessStranded(Batch batch) {
        Lease tensors = batch.lease();
        return Lease.of(() -> {
            if (!isStranded()) {
                tensors.close();
            }
        });
    }

    private void runOnHost(List<Request> requests, Consumer<List<CheckedCall>> action) {
        if (stagedFrom == null) {
            action.accept(requests.stream().map(Request::call).toList());
            return;
        }
        Staging staging = new Staging(stagedFrom);
        try {
            action.accept(requests.stream().map(staging::download).toList());
            staging.upload();
        } finally {
            if (!isStranded()) {
                staging.close();
            }
        }
    }
}
