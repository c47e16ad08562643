package dev.hotbay.safetensors.internal.transfer;

import dev.hotbay.checkpoint.Progress;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.Submission;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** A window of transfers: enough to keep the disk busy, and few enough to leave the queue to others too. */
public final class TransferWindow implements AutoCloseable {
    private static final long MAX_BYTES = 96 << 20;
    private static final int MAX_TRANSFERS = 32;

    private final Progress progress;
    private final Queue<Pending> pending = new ArrayDeque<>();
    private @Nullable Route route;
    private long total;
    private long submitted;
    private long done;

    private record Pending(Submission transfer, long bytes, Runnable then) {}

    public TransferWindow(Progress progress) {
        this.progress = progress;
    }

    public void expect(long bytes) {
        total = bytes;
        progress.advanced(0, total);
    }

    public void add(Submission transfer, long bytes) {
        add(transfer, bytes, () -> {});
    }

    /** With something to do on this thread once the transfer has ended, and before its bytes count as done. */
    public void add(Submission transfer, long bytes, Runnable then) {
        pending.add(new Pending(transfer, bytes, then));
        submitted += bytes;
        while (pending.size() > MAX_TRANSFERS || submitted - done > MAX_BYTES) {
            awaitOldest();
        }
    }

    public void awaitAll() {
        while (!pending.isEmpty()) {
            awaitOldest();
        }
    }

    /** The worst way that any transfer took. */
    public Route route() {
        return route != null ? route : new Route(Route.Kind.DIRECT, "there was nothing to read");
    }

    /** After a failure, lets the rest end, so that their memory and files are free by the time it is reported. */
    @Override
    public void close() {
        for (Pending each : pending) {
            try {
                each.transfer().await();
            } catch (RuntimeException ignored) {
                // The first failure is on its way to the caller, and an interrupt ends these waits at once.
            }
        }
    }

    /** As {@link #close()}, but an interrupt does not end it. */
    void drain() {
        for (Pending each : pending) {
            each.transfer()
                    .stage()
                    .toCompletableFuture()
                    .exceptionally(_ -> null)
                    .join();
        }
    }

    void awaitOldest() {
        Pending oldest = pending.element();
        oldest.transfer().await();
        pending.remove();
        oldest.then().run();
        Route taken = oldest.transfer().route();
        if (route == null || taken.kind().compareTo(route.kind()) > 0) {
            route = taken;
        }
        done += oldest.bytes();
        progress.advanced(done, total);
    }
}
