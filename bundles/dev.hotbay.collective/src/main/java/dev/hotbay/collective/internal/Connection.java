package dev.hotbay.collective.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.spi.DeviceTransport;
import dev.hotbay.collective.spi.Transport;
import dev.hotbay.core.Completion;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Device;
import dev.hotbay.device.spi.GraphMember;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A transport's life: it works until its first failure, and is closed when the owner, the queued work and the graphs
 * have all let go of it.
 */
final class Connection implements GraphMember {
    private final @Nullable Transport transport;
    private final Lease owner;
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final Set<Consumer<String>> graphs = ConcurrentHashMap.newKeySet();
    private volatile Consumer<Completion> onReplay = _ -> {};
    private volatile @Nullable RuntimeException failure;
    private boolean aborted;
    private boolean closed;

    Connection(@Nullable Transport transport, Device device) {
        this.transport = transport;
        this.owner = Lease.of(() -> release(device));
    }

    /** Completes once the transport is closed. */
    CompletableFuture<Void> ended() {
        return ended;
    }

    void onReplay(Consumer<Completion> listener) {
        onReplay = listener;
    }

    void requireIntact() {
        RuntimeException cause = failure;
        if (cause != null) {
            throw new CollectiveException(
                    "The communicator is broken; close it and form another. " + cause.getMessage(), cause);
        }
    }

    /** Breaks the connection, and returns the first cause, which is the one to report. */
    RuntimeException fail(Throwable thrown) {
        RuntimeException cause = unchecked(thrown);
        String reason = "its communicator was aborted. " + cause.getMessage();
        // Before the work can be seen to fail, and again for a graph that joined meanwhile.
        invalidateGraphs(reason);
        RuntimeException first;
        synchronized (this) {
            first = note(cause);
            if (!aborted && !closed && transport != null) {
                aborted = true;
                transport.abort();
            }
        }
        invalidateGraphs(reason);
        return first;
    }

    /** Like {@link #fail}, but leaves aborting to the watchdog or the caller, so a stream's callback may use it. */
    synchronized RuntimeException note(Throwable thrown) {
        RuntimeException first = failure == null ? unchecked(thrown) : failure;
        failure = first;
        return first;
    }

    void invalidateGraphs(String reason) {
        for (Consumer<String> invalidate : List.copyOf(graphs)) {
            if (graphs.remove(invalidate)) {
                invalidate.accept(reason);
            }
        }
    }

    void dropOwner() {
        owner.close();
    }

    /** Also asks a vendor's transport. It leaves aborting to the watchdog, as the caller may hold a stream's lock. */
    @Override
    public synchronized @Nullable RuntimeException failure() {
        if (failure == null && !closed && transport instanceof DeviceTransport vendor) {
            try {
                vendor.check();
            } catch (RuntimeException e) {
                failure = e;
            }
        }
        return failure;
    }

    @Override
    public Lease lease() {
        return owner.share();
    }

    @Override
    public Lease joinGraph(Consumer<String> invalidate) {
        Lease held = lease();
        graphs.add(invalidate);
        if (failure != null) {
            invalidateGraphs("its communicator was aborted.");
        }
        return Lease.of(() -> {
            graphs.remove(invalidate);
            held.close();
        });
    }

    @Override
    public void replayed(Completion replay) {
        onReplay.accept(replay);
    }

    /** An error, such as a full heap, also leaves this rank out of step with the others. */
    private static RuntimeException unchecked(Throwable thrown) {
        return thrown instanceof RuntimeException failure
                ? failure
                : new CollectiveException("A call was cut short by " + thrown + ".", thrown);
    }

    private void release(Device device) {
        if (transport instanceof DeviceTransport) {
            device.releaseForeign(this::closeTransport);
        } else {
            closeTransport();
        }
    }

    private void closeTransport() {
        try {
            // A failure that only failure() has seen has not been acted on yet.
            RuntimeException cause = failure;
            if (cause != null) {
                fail(cause);
            }
            synchronized (this) {
                closed = true;
            }
            if (transport != null) {
                transport.close();
            }
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(Connection.class).warn("A transport did not close cleanly. {}", e.getMessage());
        } finally {
            ended.complete(null);
        }
    }
}
