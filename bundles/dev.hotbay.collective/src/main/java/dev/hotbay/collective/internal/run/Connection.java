package dev.hotbay.collective.internal.run;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.internal.bootstrap.PeerMonitor;
import dev.hotbay.collective.internal.provider.TransportLink;
import dev.hotbay.collective.spi.CollectiveProvider.Reach;
import dev.hotbay.core.Completion;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Device;
import dev.hotbay.device.spi.GraphMember;
import dev.hotbay.shared.concurrent.Backoff;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A transport's life. It is intact until its first failure, then aborted; either way it is closed when the owner, the
 * queued work and the graphs have all let go of it. Any thread may call.
 *
 * <p>The transport's {@code check}, {@code abort} and {@code close} exclude each other, but run under no lock: a thread
 * claims the transport first, and one that finds it claimed skips its check, or leaves its abort to the claimant.
 */
public final class Connection implements GraphMember {
    private final @Nullable TransportLink link;
    private final LongAdder failures;
    private final PeerMonitor peers;
    private final boolean hasPeers;
    private final Lease owner;
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final Set<Consumer<String>> graphs = ConcurrentHashMap.newKeySet();

    private volatile Consumer<Completion> onReplay = _ -> {};
    private volatile @Nullable RuntimeException failure;

    /** Why a stream skipped a call. Calls that began before it may still finish. */
    private volatile @Nullable RuntimeException skipCause;

    /** Why this rank leaves although its application has not closed the communicator. */
    private volatile @Nullable String departure;

    // Guarded by this. Closing claims the transport for good.
    private boolean claimed;
    private boolean abortRequested;
    private boolean aborted;

    /**
     * Takes over the transport that a bootstrap connected.
     *
     * @param link null for a single rank that needs none
     * @param failures counts it if it breaks
     */
    public Connection(@Nullable TransportLink link, PeerMonitor peers, Device device, int size, LongAdder failures) {
        this.link = link;
        this.peers = peers;
        this.failures = failures;
        this.hasPeers = size > 1;
        this.owner = Lease.of(() -> release(device));
    }

    /** Completes once the transport is closed. */
    public CompletableFuture<Void> ended() {
        return ended;
    }

    /** Sets who hears of the replays of graphs that captured this connection. */
    public void onReplay(Consumer<Completion> listener) {
        onReplay = listener;
    }

    /** Throws if the connection is broken. */
    public void requireIntact() {
        RuntimeException cause = failure;
        if (cause != null) {
            throw new CollectiveException(
                    "The communicator is broken; close it and form another. " + cause.getMessage(), cause);
        }
    }

    /** Throws unless a call may begin: after a skipped one, the other ranks would take this call for that. */
    public void requireInStep() {
        noteSkipped();
        requireIntact();
    }

    /** Breaks the connection, tells the other ranks, and returns the first cause, which is the one to report. */
    public RuntimeException fail(Throwable thrown) {
        RuntimeException cause = unchecked(thrown);
        String reason = "its communicator was aborted. " + cause.getMessage();
        // Before the work can be seen to fail, and again for a graph that joined meanwhile.
        invalidateGraphs(reason);
        RuntimeException first = note(cause);
        synchronized (this) {
            abortRequested = true;
        }
        if (tryClaim()) {
            unclaim();
        }
        invalidateGraphs(reason);
        return first;
    }

    /** Has the graphs that captured this connection destroyed. */
    public void invalidateGraphs(String reason) {
        for (Consumer<String> invalidate : List.copyOf(graphs)) {
            if (graphs.remove(invalidate)) {
                invalidate.accept(reason);
            }
        }
    }

    /** Has the other ranks told, once the accepted calls have ended, that this one will make no more. */
    public void depart(String reason) {
        departure = reason;
    }

    boolean isDeparting() {
        return departure != null;
    }

    /** Lets go of the communicator's own hold. */
    public void dropOwner() {
        owner.close();
    }

    /** Also asks a vendor's transport. It leaves aborting to the watchdog, as the caller may hold a stream's lock. */
    @Override
    public @Nullable RuntimeException failure() {
        if (failure == null && link != null && link.isOnDevice() && tryClaim()) {
            try {
                link.device().check();
            } catch (RuntimeException e) {
                note(e);
            } finally {
                unclaim();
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
        if (failure != null || skipCause != null) {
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

    @Override
    public void skipped(RuntimeException cause) {
        if (hasPeers && skipCause == null) {
            skipCause = cause;
            invalidateGraphs("its communicator is out of step, as a call was skipped. " + cause.getMessage());
        }
    }

    /**
     * Breaks the connection once queued work has failed or been skipped. By its stage, since
     * {@code await} would tell the stream that the application has seen the failure.
     */
    void failWith(Completion end) {
        var _ = end.stage().whenComplete((_, thrown) -> {
            if (thrown != null && (hasPeers || failure != null)) {
                fail(thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown);
            }
        });
    }

    /** Like {@link #fail}, but leaves aborting to the watchdog or the caller, so a stream's callback may use it. */
    RuntimeException note(Throwable thrown) {
        RuntimeException cause = unchecked(thrown);
        synchronized (this) {
            if (failure == null) {
                failures.increment();
            }
            RuntimeException first = Objects.requireNonNullElse(failure, cause);
            failure = first;
            return first;
        }
    }

    private void noteSkipped() {
        RuntimeException cause = skipCause;
        if (cause != null) {
            note(cause);
        }
    }

    /** An error, such as a full heap, also leaves this rank out of step with the others. */
    private static RuntimeException unchecked(Throwable thrown) {
        return thrown instanceof RuntimeException failure
                ? failure
                : new CollectiveException("A call was cut short by " + thrown + ".", thrown);
    }

    private synchronized boolean tryClaim() {
        if (claimed) {
            return false;
        }
        claimed = true;
        return true;
    }

    /** Gives up the claim, after making the abort that any thread has asked for. */
    private void unclaim() {
        synchronized (this) {
            if (!abortRequested || aborted) {
                claimed = false;
                return;
            }
            aborted = true;
        }
        try {
            if (link != null) {
                link.current().transport().abort();
            }
            if (hasPeers) {
                peers.publish(Objects.requireNonNull(failure));
            }
        } finally {
            unclaim();
        }
    }

    private void release(Device device) {
        if (link != null && link.isOnDevice()) {
            device.releaseForeign(this::closeTransport);
        } else {
            closeTransport();
        }
    }

    /** A machine's transport tells of its close by itself. MPI tells only of an abort, and a vendor of nothing. */
    private void announceDeparture(TransportLink closing) {
        String reason = departure;
        if (reason == null || failure != null || !hasPeers) {
            return;
        }
        if (closing.reach() == Reach.MPI_WORLD) {
            closing.host().abort();
        }
        peers.publishDeparture(reason);
    }

    private void closeTransport() {
        try {
            // A failure that was only noted has not been acted on yet.
            noteSkipped();
            RuntimeException cause = failure;
            if (cause != null) {
                fail(cause);
            }
            for (long start = System.nanoTime(); !tryClaim(); ) {
                Backoff.SLEEPING.pause(System.nanoTime() - start);
            }
            if (link != null) {
                try {
                    announceDeparture(link);
                } finally {
                    link.close();
                }
            }
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(Connection.class).warn("A transport did not close cleanly. {}", e.getMessage());
        } finally {
            ended.complete(null);
        }
    }
}
