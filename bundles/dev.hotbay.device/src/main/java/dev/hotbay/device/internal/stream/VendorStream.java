package dev.hotbay.device.internal.stream;

import dev.hotbay.core.HotbayException;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The vendor's stream behind a queue: one of Hotbay's, which it can replace, or another library's. */
final class VendorStream {
    private final VendorContext context;
    private final boolean wrapped;

    /** The only thread that may use it, if its handle means another stream on each. */
    private final @Nullable Long owningThread;

    private final List<Owned> owned = new CopyOnWriteArrayList<>();
    private volatile long handle;
    private volatile boolean exposed;

    private VendorStream(VendorContext context, boolean wrapped, @Nullable Long owningThread) {
        this.context = context;
        this.wrapped = wrapped;
        this.owningThread = owningThread;
    }

    static VendorStream create(VendorContext context) {
        VendorStream stream = new VendorStream(context, false, null);
        stream.replace();
        return stream;
    }

    static VendorStream wrap(VendorContext context, long handle) {
        StreamQueries queries = context.link().find(StreamQueries.class);
        boolean perThread = queries != null && queries.isPerThread(handle);
        VendorStream stream = new VendorStream(
                context, true, perThread ? Thread.currentThread().threadId() : null);
        stream.handle = handle;
        return stream;
    }

    long handle() {
        return handle;
    }

    boolean isWrapped() {
        return wrapped;
    }

    boolean isShared() {
        return wrapped || exposed;
    }

    boolean isPerThread() {
        return owningThread != null;
    }

    void expose() {
        exposed = true;
    }

    /** Throws unless work that this thread queues would reach the stream that was wrapped. */
    void checkThread(boolean handedOverAtOnce) {
        if (owningThread != null
                && (!handedOverAtOnce
                        || !PlatformThreads.isCurrent()
                        || Thread.currentThread().threadId() != owningThread)) {
            throw new IllegalStateException("The per-thread default stream takes only work that the platform thread"
                    + " which wrapped it can hand over at once. Use a stream of its own.");
        }
    }

    /** Throws if another library is capturing it: an event recorded there could never be asked about. */
    void checkNotCapturedByOthers() {
        switch (isShared() ? captureStatus() : StreamQueries.CaptureStatus.NONE) {
            case NONE -> {}
            case ACTIVE ->
                throw new IllegalStateException("Another library is capturing this stream of " + context.id()
                        + ", so Hotbay cannot use it. Use it before that capture begins, or after it ends.");
            case INVALIDATED ->
                throw new IllegalStateException("A failed capture has left this stream of " + context.id()
                        + " invalid. End that capture if it is still open, or else use a new stream.");
        }
    }

    /** False too if the vendor no longer knows the stream, which its owner may destroy once the work on it has ended. */
    boolean isCapturedByOthers() {
        try {
            return isShared() && context.lost() == null && captureStatus() == StreamQueries.CaptureStatus.ACTIVE;
        } catch (HotbayException _) {
            return false;
        }
    }

    StreamQueries.CaptureStatus captureStatus() {
        return context.call((revision, device) -> {
            StreamQueries queries = revision.find(StreamQueries.class);
            return queries != null ? queries.captureStatus(device, handle) : StreamQueries.CaptureStatus.NONE;
        });
    }

    /** Goes on with a new stream. The old one stays until the queue goes, as work or a lease may still need it. */
    void replace() {
        Owned made = context.create(0, (revision, device) -> revision.streams().createStream(device));
        owned.add(made);
        handle = made.handle();
    }

    void destroy() {
        owned.forEach(stream -> context.reaper().later(stream.release()));
    }
}
