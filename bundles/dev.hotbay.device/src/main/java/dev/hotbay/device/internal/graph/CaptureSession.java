package dev.hotbay.device.internal.graph;

import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.driver.Waits;
import dev.hotbay.device.internal.memory.BufferHandle;
import dev.hotbay.device.internal.memory.MemoryOwner;
import dev.hotbay.device.internal.stream.Recorder;
import dev.hotbay.device.internal.stream.Work;
import dev.hotbay.device.internal.stream.WorkQueue;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.Owned;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An open capture. It fills a graph through the vendor's capture if there is one, else by keeping the operations.
 *
 * <p>It is open from {@link #begin} until {@link #end()} or {@link #abandon()}, which wait for the calls that are inside
 * it. Its monitor guards that state.
 */
public final class CaptureSession implements Recorder {
    private static final Logger LOG = LoggerFactory.getLogger(CaptureSession.class);

    private final WorkQueue queue;
    private final VendorContext context;
    private final MemoryOwner owner;
    private final PrivatePool pool;
    private final Temporaries temporaries;
    private final RecordedGraph graph;
    private final Lease pausedReleases;
    private final boolean hasVendorGraphs;

    /** Whether the vendor is capturing as the work comes. One that cannot capture foreign work is told at the end. */
    private final boolean live;

    private final long beginner = Thread.currentThread().threadId();
    private volatile boolean hasForeignWork;
    private @Nullable RuntimeException failure;

    /** Calls that are inside the capture, the one that begins it included. */
    private int calls = 1;

    private boolean ended;

    private CaptureSession(WorkQueue queue, MemoryOwner owner, PrivatePool pool, Lease pausedReleases) {
        this.queue = queue;
        this.owner = owner;
        this.pool = pool;
        this.pausedReleases = pausedReleases;
        context = queue.context();
        hasVendorGraphs = !queue.isSoftware() && context.link().has(Graphs.class);
        live = hasVendorGraphs && context.link().traits().capturesForeignWork();
        temporaries = new Temporaries(owner, pool);
        graph = new RecordedGraph(context, pool.join());
    }

    public static CaptureSession begin(WorkQueue queue, MemoryOwner owner, PrivatePool pool) {
        queue.retireFinishedWork();
        Lease paused = queue.context().pauseReleases();
        CaptureSession capture = null;
        try {
            capture = new CaptureSession(queue, owner, pool, paused);
            queue.beginCapture(capture);
            if (capture.live) {
                capture.beginVendorCapture();
            }
            return capture;
        } catch (RuntimeException | Error e) {
            if (capture != null) {
                capture.endUnbegun();
            }
            paused.close();
            throw e;
        } finally {
            if (capture != null) {
                capture.leaveCall(null);
            }
        }
    }

    /** Device memory that belongs to the graph's pool. */
    public Buffer allocate(long bytes) {
        return BufferHandle.of(owner, Temporary.allocate(this, temporaries, owner.scope(), bytes), false);
    }

    /** Puts new pinned memory in the graph's pool. The host writes it, so it is never used twice. */
    public void keep(BufferHandle buffer) {
        try (Lease held = buffer.shareForAccess()) {
            pool.keep(held, buffer.byteSize());
        }
    }

    @Override
    public boolean wasBegunByThisThread() {
        return beginner == Thread.currentThread().threadId();
    }

    @Override
    public Completion record(Work work) {
        try {
            enterCall(work);
        } catch (RuntimeException | Error e) {
            work.holds().release();
            throw e;
        }
        RuntimeException problem = null;
        try {
            graph.add(work.holds(), live ? null : work.operation());
            if (work.sort() == Work.Sort.FOREIGN) {
                hasForeignWork = true;
                if (live) {
                    context.runForeign(work.operation(), queue.handle());
                }
            } else if (live) {
                context.run(work.operation(), queue.handle());
            }
            return RecordedCompletion.INSTANCE;
        } catch (RuntimeException | Error e) {
            problem = Work.unchecked(e);
            throw e;
        } finally {
            leaveCall(problem);
        }
    }

    /** Ends the capture, and gives the graph or the reason why there is none. */
    public RecordedGraph end() {
        if (!claimEnd()) {
            context.checkReady();
            throw new IllegalStateException("This capture has already ended, or its stream was closed.");
        }
        return finish(true);
    }

    @Override
    public void abandon() {
        try {
            if (claimEnd()) {
                finish(false).reset();
            }
        } catch (RuntimeException e) {
            LOG.debug("An abandoned capture had failed", e);
        }
    }

    private RecordedGraph finish(boolean wanted) {
        try {
            Owned executable = null;
            boolean usable = true;
            try {
                if (live) {
                    executable = endVendorCapture();
                } else if (hasVendorGraphs && wanted && !hasForeignWork && failure == null) {
                    executable = captureKeptOperations();
                }
            } catch (RuntimeException e) {
                failure = failure != null ? failure : e;
                usable = recoverStream();
            }
            graph.complete(executable);
            if (failure != null && wanted) {
                context.checkNotLost();
                throw new HotbayException(
                        "The capture on " + context.id() + " failed"
                                + (usable ? "; its stream can be used again. " : ", and left its stream invalid. ")
                                + failure.getMessage(),
                        failure);
            }
            graph.checkValid();
            return graph;
        } catch (RuntimeException | Error e) {
            graph.reset();
            throw e;
        } finally {
            queue.endCapture(this);
            pausedReleases.close();
        }
    }

    private Owned captureKeptOperations() {
        beginVendorCapture();
        try {
            context.run(graph::issueOperations, queue.handle());
        } catch (RuntimeException e) {
            failure = e;
        }
        return endVendorCapture();
    }

    private void beginVendorCapture() {
        context.run(
                (revision, device, stream) -> revision.ability(Graphs.class).beginCapture(device, stream),
                queue.handle());
    }

    private Owned endVendorCapture() {
        return context.create(
                0, (revision, device) -> revision.ability(Graphs.class).endCapture(device, queue.handle()));
    }

    private boolean recoverStream() {
        try {
            return queue.recoverFromCapture();
        } catch (RuntimeException e) {
            LOG.debug("Could not recover a stream from its failed capture", e);
            return false;
        }
    }

    private void endUnbegun() {
        synchronized (this) {
            ended = true;
        }
        queue.endCapture(this);
        graph.reset();
    }

    private synchronized void enterCall(Work work) {
        if (work.sort() == Work.Sort.HOST || work.sort() == Work.Sort.GATE) {
            throw Recorder.cannotCapture("Java code, file I/O or a host transport");
        }
        if (ended) {
            context.checkReady(); // A driver that leaves abandons its captures.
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
        Waits.uninterruptibly(() -> Waits.onMonitor(this, () -> calls == 0, Waits.VENDOR_CALL));
        boolean first = !ended;
        ended = true;
        return first;
    }
}
