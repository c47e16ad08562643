package dev.hotbay.shared.driver;

import dev.hotbay.core.HotbayException;
import org.slf4j.LoggerFactory;

/**
 * Keeps a context current on one thread. Closing it restores the thread's context and capture mode, with a call only for
 * what was changed.
 */
public final class ContextGuard implements AutoCloseable {
    /** In place of the previous context: there is nothing to restore. */
    static final long UNCHANGED = -1;

    private final VendorRuntime runtime;
    private final long previousContext;
    private int previousMode;

    ContextGuard(VendorRuntime runtime, long previousContext) {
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
            if (previousContext != UNCHANGED) {
                runtime.switchBack(previousContext);
            }
        } catch (HotbayException e) {
            failure = e;
        }
        if (failure != null) {
            // Only now: logging may block, and move a virtual thread to another carrier.
            LoggerFactory.getLogger(ContextGuard.class)
                    .warn("Could not restore the thread after a call: {}", failure.getMessage());
        }
    }
}
