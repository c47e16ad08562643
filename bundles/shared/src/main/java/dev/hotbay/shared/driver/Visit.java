package dev.hotbay.shared.driver;

import dev.hotbay.core.HotbayException;
import org.slf4j.LoggerFactory;

/** A thread's stay in a context. Closing it leaves the thread as it was found. */
public final class Visit implements AutoCloseable {
    private final VendorRuntime runtime;
    private final long previousContext;
    private int previousMode;

    Visit(VendorRuntime runtime, long previousContext) {
        this.runtime = runtime;
        this.previousContext = previousContext;
        this.previousMode = runtime.relaxedMode();
    }

    /**
     * Relaxes the thread's capture mode. Otherwise an allocation or a poll would fail while another library captures in
     * the global mode, as PyTorch does, and would break that capture.
     */
    public void relax() {
        previousMode = runtime.exchangeCaptureMode(runtime.relaxedMode());
    }

    /** Never throws: the caller would take it that work already queued, or an object already made, does not exist. */
    @Override
    public void close() {
        HotbayException failure = null;
        try {
            if (previousMode != runtime.relaxedMode()) {
                runtime.exchangeCaptureMode(previousMode);
            }
        } catch (HotbayException e) {
            failure = e;
        }
        try {
            runtime.leave(previousContext);
        } catch (HotbayException e) {
            failure = e;
        }
        if (failure != null) {
            // Only now: logging may block, and move a virtual thread to another carrier.
            LoggerFactory.getLogger(Visit.class)
                    .warn("Could not restore the thread after a call: {}", failure.getMessage());
        }
    }
}
