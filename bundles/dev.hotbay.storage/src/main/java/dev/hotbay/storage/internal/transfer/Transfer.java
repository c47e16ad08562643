package dev.hotbay.storage.internal.transfer;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile.Extent;
import dev.hotbay.storage.Submission;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One read or write, spread over the queue's threads. It has let go of all that it held by the time it is done. */
public final class Transfer {
    private final IoQueue queue;
    private final Mover mover;
    private final Ending ending;
    private final TransferProgress progress;
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    private final AtomicBoolean ended = new AtomicBoolean();
    private final CompletableFuture<@Nullable Void> future = new CompletableFuture<>();
    private volatile boolean refused;

    /** Hears of a transfer's end, exactly once. */
    public interface Ending {
        void ended(TransferProgress progress, @Nullable Throwable failure);

        /** Its stream did not take it, so it has done nothing, and nobody has its submission. */
        void refused();
    }

    public Transfer(IoQueue queue, Mover mover, Ending ending) {
        this.queue = queue;
        this.mover = mover;
        this.ending = ending;
        this.progress = new TransferProgress(mover.route());
    }

    public Submission start(List<Extent> extents) {
        new Workers(extents, UnaryOperator.identity()).start(false);
        return new PendingSubmission(progress, Completion.of(future));
    }

    /**
     * The vendor's part, if any, is queued first. A task of ours follows it, which does whatever is left before later
     * work may see the memory. So it is that task which fails for a vendor's short or failed transfer, and the stream
     * that spreads the failure from there.
     *
     * @param named the memory, with what the transfer does to it
     */
    public Submission enqueue(List<Extent> extents, List<Leasable> named, DeviceStream stream) {
        // A vendor's call takes one range. Our threads move several side by side, where the stream would go in series.
        Mover.Enqueuing direct = extents.size() == 1 && mover instanceof Mover.Enqueuing able ? able : null;
        var admitted = new CompletableFuture<Boolean>();
        // The stream lets go of this even if it never runs the task, as when its input failed or the device is lost.
        try (Lease queued = Lease.of(this::abandon)) {
            try {
                List<Leasable> held = new ArrayList<>(named);
                held.add(queued::share);
                Device device = stream.device();
                if (direct != null && direct.canEnqueue()) {
                    // All or nothing: the vendor's part waits to hear whether the stream has taken the task too.
                    stream.waitFor(Completion.of(admitted));
                    stream.enqueueForeign(held, handle -> {
                        if (admitted.getNow(false) && !progress.isCancelled()) {
                            direct.enqueue(extents.getFirst(), handle);
                        }
                    });
                }
                Completion task = stream.enqueueHost(
                        held,
                        () -> finishInOrder(
                                direct == null ? extents : List.of(direct.remainder(extents.getFirst(), progress)),
                                device));
                admitted.complete(true);
                return new PendingSubmission(progress, task);
            } finally {
                refused = admitted.complete(false);
            }
        }
    }

    private void finishInOrder(List<Extent> rest, Device device) {
        new Workers(rest, device::asPartOfCurrentWork).start(true);
        // Later work must not overtake the workers, so this wait cannot be interrupted.
        future.exceptionally(_ -> null).join();
        Completion.of(future).await();
    }

    private void abandon() {
        if (!ended.get()) {
            failure.compareAndSet(null, new StorageException("The stream did not run the transfer."));
            end();
        }
    }

    private void end() {
        if (!ended.compareAndSet(false, true)) {
            return;
        }
        Throwable thrown = failure.get();
        try (mover) {
            if (refused) {
                ending.refused();
            } else {
                ending.ended(progress, thrown);
            }
        } finally {
            if (thrown == null) {
                future.complete(null);
            } else {
                future.completeExceptionally(thrown);
            }
        }
    }

    /** The threads at work on the transfer. Each goes to the back of the queue after a chunk, so that none starves. */
    private final class Workers implements Runnable {
        private final Chunks chunks;
        private final int count;
        private final AtomicInteger running;
        private final Runnable step;

        /** The context is what each chunk is moved in, on whichever thread. */
        Workers(List<Extent> extents, UnaryOperator<Runnable> context) {
            IoQueue.Limits limits = queue.limits();
            chunks = new Chunks(extents, limits.chunkBytes(), mover.cutsInFile());
            count = Math.clamp(chunks.count(Extents.byteSize(extents)), 1, limits.threads());
            running = new AtomicInteger(count);
            step = context.apply(this::moveOneChunk);
        }

        void start(boolean mayUseThisThread) {
            for (int worker = 0; worker < count; worker++) {
                if ((mayUseThisThread && count == 1) || !queue.tryExecute(this)) {
                    run();
                }
            }
        }

        @Override
        public void run() {
            do {
                try {
                    step.run();
                } catch (RuntimeException | Error e) {
                    failure.compareAndSet(null, e);
                    chunks.exhaust();
                }
                if (chunks.isExhausted()) {
                    if (running.decrementAndGet() == 0) {
                        end();
                    }
                    return;
                }
            } while (!queue.tryExecute(this));
        }

        private void moveOneChunk() {
            List<Extent> pieces = chunks.take();
            if (pieces.isEmpty()) {
                return;
            }
            if (progress.isCancelled()) {
                throw new CancellationException("The file transfer was cancelled.");
            }
            mover.move(pieces, progress);
        }
    }
}
