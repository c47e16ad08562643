package dev.hotbay.storage.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Memory;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile.Extent;
import dev.hotbay.storage.Submission;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One read or write, spread over the queue's threads. It has let go of all that it held by the time it is done. */
final class Transfer {
    private final IoQueue queue;
    private final Mover mover;
    private final Ending ending;
    private final Tally tally;
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    private final AtomicBoolean ended = new AtomicBoolean();
    private final CompletableFuture<@Nullable Void> future = new CompletableFuture<>();

    /** Hears of a transfer's end, exactly once. */
    interface Ending {
        void ended(Tally tally, @Nullable Throwable failure);
    }

    Transfer(IoQueue queue, Mover mover, Ending ending) {
        this.queue = queue;
        this.mover = mover;
        this.ending = ending;
        this.tally = new Tally(mover.route());
    }

    Submission start(List<Extent> extents, long byteSize) {
        new Lanes(extents, byteSize).start(false);
        return new Receipt(tally, Completion.of(future));
    }

    /**
     * The vendor's part, if any, is queued first. A task of ours follows it, which does whatever is left before later
     * work may see the memory.
     */
    Submission enqueue(Extent whole, Memory memory, DeviceStream stream) {
        // The stream lets go of this even if it never runs the task, as when the device is lost.
        try (Lease queued = Lease.of(this::abandon)) {
            List<Leasable> held = List.of(memory, queued::share);
            if (mover instanceof DirectMover direct) {
                stream.enqueueForeign(held, handle -> direct.enqueue(whole, handle));
            }
            return new Receipt(tally, stream.enqueueHost(held, () -> finishInOrder(whole)));
        }
    }

    private void finishInOrder(Extent whole) {
        Extent rest = mover instanceof DirectMover direct ? direct.remainder(whole, tally) : whole;
        new Lanes(List.of(rest), rest.byteSize()).start(true);
        // Later work must not overtake the lanes, so this wait cannot be interrupted.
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
            ending.ended(tally, thrown);
        } finally {
            if (thrown == null) {
                future.complete(null);
            } else {
                future.completeExceptionally(thrown);
            }
        }
    }

    /** The threads at work on the transfer. Each goes to the back of the queue after a chunk, so that none starves. */
    private final class Lanes implements Runnable {
        private final Chunks chunks;
        private final int count;
        private final AtomicInteger running;

        Lanes(List<Extent> extents, long byteSize) {
            StorageSettings settings = queue.settings();
            chunks = new Chunks(extents, settings.chunkBytes());
            count = Math.clamp(chunks.count(byteSize), 1, settings.threads());
            running = new AtomicInteger(count);
        }

        void start(boolean mayUseThisThread) {
            for (int lane = 0; lane < count; lane++) {
                if ((mayUseThisThread && count == 1) || !queue.tryExecute(this)) {
                    run();
                }
            }
        }

        @Override
        public void run() {
            do {
                moveOneChunk();
                if (chunks.isExhausted()) {
                    if (running.decrementAndGet() == 0) {
                        end();
                    }
                    return;
                }
            } while (!queue.tryExecute(this));
        }

        private void moveOneChunk() {
            try {
                List<Extent> pieces = chunks.take();
                if (!pieces.isEmpty()) {
                    mover.move(pieces, tally);
                }
            } catch (RuntimeException | Error e) {
                failure.compareAndSet(null, e);
                chunks.exhaust();
            }
        }
    }
}
