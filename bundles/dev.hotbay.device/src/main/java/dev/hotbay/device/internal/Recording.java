package dev.hotbay.device.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.Owned;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An open capture. It fills a graph: through the vendor's capture if there is one, else by keeping the operations. */
final class Recording implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Recording.class);

    final GraphCore graph;

    private final WorkQueue queue;
    private final DeviceCore device;
    private final PrivatePool pool;
    private final boolean byVendor;
    private final long beginner = Thread.currentThread().threadId();
    private @Nullable RuntimeException failure;
    /** Calls that are inside the vendor's capture, the one that begins it included. */
    private int calls = 1;

    private boolean ended;

    private Recording(WorkQueue queue, PrivatePool pool) {
        this.queue = queue;
        this.pool = pool;
        device = queue.device;
        byVendor = !queue.software && device.context.link.has(Graphs.class);
        graph = new GraphCore(device, pool.join());
    }

    static Recording begin(WorkQueue queue, PrivatePool pool) {
        DeviceCore device = queue.device;
        PinnedCache pinned = device.pinnedPool;
        if (pinned != null && pinned.isExpandable()) {
            throw new IllegalStateException("A capture cannot begin on " + device.id + " while the setting "
                    + "pin_memory_expandable_segments is on. Turn it off in the configuration hotbay.pinned.");
        }
        queue.retire();
        device.reaper.pause();
        Recording capture = new Recording(queue, pool);
        try {
            queue.beginRecording(capture);
            if (capture.byVendor) {
                device.context.run(
                        (revision, context, stream) ->
                                revision.ability(Graphs.class).beginCapture(context, stream),
                        queue.handle,
                        Work.Sort.DRIVER);
            }
            return capture;
        } catch (RuntimeException | Error e) {
            synchronized (capture) {
                capture.ended = true;
            }
            capture.giveStreamBack();
            capture.graph.reset();
            throw e;
        } finally {
            capture.leaveCall(null);
        }
    }

    static IllegalStateException cannotCapture(String what) {
        return new IllegalStateException(what + " cannot be part of a capture. Do it before the capture, or after.");
    }

    boolean wasBegunByThisThread() {
        return beginner == Thread.currentThread().threadId();
    }

    void keep(BufferHandle buffer) {
        pool.keep(buffer);
    }

    Completion add(Work work) {
        work.holds.releaseOnFailure(() -> enterCall(work));
        RuntimeException problem = null;
        try {
            graph.add(work.holds, byVendor ? null : work.operation);
            if (byVendor) {
                device.context.run(work.operation, queue.handle, work.sort);
            }
            return new Recorded();
        } catch (RuntimeException | Error e) {
            problem = Work.unchecked(e);
            throw e;
        } finally {
            leaveCall(problem);
        }
    }

    /** Ends the capture, and gives the graph or the reason why there is none. */
    GraphCore end() {
        if (!claimEnd()) {
            device.context.checkReady();
            throw new IllegalStateException("This capture has already ended, or its stream was closed.");
        }
        return finish(true);
    }

    /** Abandons the capture. */
    @Override
    public void close() {
        try {
            if (claimEnd()) {
                finish(false).reset();
            }
        } catch (RuntimeException e) {
            LOG.debug("An abandoned capture had failed", e);
        }
    }

    private GraphCore finish(boolean wanted) {
        try {
            Owned executable = null;
            try {
                if (byVendor) {
                    executable = device.context.create(
                            0,
                            (revision, context) ->
                                    revision.ability(Graphs.class).endCapture(context, queue.handle));
                }
            } catch (RuntimeException e) {
                failure = failure != null ? failure : e;
            }
            graph.complete(executable);
            if (failure != null && wanted) {
                device.context.checkNotLost();
                throw new HotbayException(
                        "The capture on " + device.id + " failed; its stream can be used again. "
                                + failure.getMessage(),
                        failure);
            }
            graph.checkValid();
            return graph;
        } catch (RuntimeException | Error e) {
            graph.reset();
            throw e;
        } finally {
            giveStreamBack();
        }
    }

    private void giveStreamBack() {
        if (queue.recording() == this) {
            queue.endRecording();
        }
        device.reaper.resume();
    }

    private synchronized void enterCall(Work work) {
        if (work.sort == Work.Sort.HOST) {
            throw cannotCapture("Java code, file I/O or a host transport");
        }
        if (ended) {
            throw new IllegalStateException("The capture ended while this work was being added to it.");
        }
        calls++;
    }

    private synchronized void leaveCall(@Nullable RuntimeException problem) {
        failure = failure != null ? failure : problem;
        calls--;
        notifyAll();
    }

    private synchronized boolean claimEnd() {
        // An interrupt must not leave the stream captured, so it waits its turn.
        boolean interrupted = false;
        for (boolean waited = false; !waited; ) {
            interrupted |= Thread.interrupted();
            try {
                Waits.onMonitor(this, () -> calls == 0, Waits.VENDOR_CALL);
                waited = true;
            } catch (WaitInterruptedException expected) {
                // The flag is set again, and is taken up above.
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        boolean first = !ended;
        ended = true;
        return first;
    }

    /** The completion of work that was recorded, not run. */
    static final class Recorded implements Completion {
        @Override
        public boolean isDone() {
            return true;
        }

        @Override
        public void await(Duration timeout) {
            throw neverRuns();
        }

        @Override
        public CompletionStage<Void> stage() {
            return CompletableFuture.failedStage(neverRuns());
        }

        private static IllegalStateException neverRuns() {
            return new IllegalStateException(
                    "This work was captured, not run. Wait for a replay of its graph instead.");
        }
    }
}
