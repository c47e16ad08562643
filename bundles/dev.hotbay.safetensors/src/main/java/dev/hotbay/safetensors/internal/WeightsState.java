package dev.hotbay.safetensors.internal;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What all handles on one load have in common, and an update changes. The weights are idle, being updated by one thread,
 * or sealed, which is for good.
 */
final class WeightsState {
    private final Origin origin;
    private volatile Map<String, String> metadata;
    private boolean updating;
    private @Nullable String sealedBecause;

    WeightsState(Map<String, String> metadata, Origin origin) {
        this.metadata = metadata;
        this.origin = origin;
    }

    Map<String, String> metadata() {
        return metadata;
    }

    /**
     * Refuses every update from now on.
     *
     * @param reason completes "Cannot update the weights in place: ", with a remedy
     * @throws IllegalStateException if an update is under way
     */
    synchronized void seal(String reason) {
        checkIdle();
        sealedBecause = reason;
    }

    /** Runs an update, which returns the new metadata. */
    void update(Update update) {
        synchronized (this) {
            if (sealedBecause != null) {
                throw new IllegalStateException("Cannot update the weights in place: " + sealedBecause);
            }
            checkIdle();
            updating = true;
        }
        try {
            metadata = update.run(origin);
        } finally {
            synchronized (this) {
                updating = false;
            }
        }
    }

    private void checkIdle() {
        if (updating) {
            throw new IllegalStateException("These weights are being updated. Wait until that has ended.");
        }
    }

    /** The reading of other values into the weights. */
    interface Update {
        Map<String, String> run(Origin origin);
    }
}
