package dev.hotbay.collective.internal.run;

import dev.hotbay.collective.internal.call.CheckedCall;
import dev.hotbay.collective.internal.provider.TransportLink;
import dev.hotbay.collective.spi.DeviceTransport;
import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.device.DeviceStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** Puts calls that a vendor's transport has on a stream, one at a time, under the watchdog. */
public final class DeviceLauncher {
    private final TransportLink link;
    private final Connection connection;
    private final Watchdog watchdog;
    /** A capture is not ordered after other streams' calls, so their callbacks can meet. */
    private final ReentrantLock launchLock = new ReentrantLock();

    // Guarded by the communicator's lock, and left alone once it refuses calls.
    private @Nullable DeviceStream lastStream;
    private volatile Lease lastStreamLease = Lease.of(() -> {});

    /** For the transport of that connection. */
    public DeviceLauncher(TransportLink link, Connection connection, Watchdog watchdog) {
        this.link = link;
        this.connection = connection;
        this.watchdog = watchdog;
        var _ = connection.ended().thenRun(() -> lastStreamLease.close());
    }

    DeviceTransport transport() {
        return link.device();
    }

    /** Queues one collective, or any number of sends and receives, holding the memory that they use. */
    Completion launch(List<CheckedCall> calls, List<Leasable> memory, DeviceStream stream) {
        List<Leasable> holds = new ArrayList<>(memory);
        holds.add(connection);
        if (stream.isCapturing()) {
            return stream.enqueueForeign(holds, handle -> callVendor(calls, handle));
        }
        // When the stream changes, some releases of RCCL record an event on the previous call's, destroyed or not.
        Lease previous = lastStreamLease;
        boolean changed = !stream.equals(lastStream);
        if (changed) {
            holds.add(previous::share);
        }
        Completion end = stream.enqueueForeign(holds, handle -> callVendor(calls, handle));
        watchdog.watch(end, calls.getFirst(), calls.getFirst().timeout());
        if (changed) {
            lastStreamLease = stream.lease();
            lastStream = stream;
            previous.close();
        }
        return end;
    }

    private void callVendor(List<CheckedCall> calls, long stream) {
        launchLock.lock();
        try {
            connection.requireInStep();
            watchdog.launching(calls);
            link.device().enqueue(calls, stream);
        } catch (RuntimeException | Error e) {
            // At once, or the other ranks would take the next call on this stream for the one that failed.
            throw connection.note(e);
        } finally {
            watchdog.launching(null);
            launchLock.unlock();
        }
    }
}
