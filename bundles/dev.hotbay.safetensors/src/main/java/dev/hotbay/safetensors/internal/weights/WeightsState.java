package dev.hotbay.safetensors.internal.weights;

import dev.hotbay.checkpoint.Offer;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What all handles on one load have in common, and an update changes. The weights are idle, being updated or shared by one
 * thread, or sealed, which is for good.
 */
public final class WeightsState {
    public static final String SHARED =
            "they are shared, or were loaded to be, and other processes rely on their bytes. Load"
                    + " the new version, and share that under a new name.";

    private final Origin origin;
    private final Offers offers = new Offers();
    private volatile Map<String, String> metadata;
    private boolean updating;
    private boolean sharing;
    private @Nullable String sealedBecause;

    public WeightsState(Map<String, String> metadata, Origin origin) {
        this.metadata = metadata;
        this.origin = origin;
    }

    public Map<String, String> metadata() {
        return metadata;
    }

    Offers offers() {
        return offers;
    }

    /** Makes an offer while no update runs, and seals the weights if that succeeds. Other offers wait their turn. */
    Offer share(Supplier<Offer> offering) {
        synchronized (offers) {
            synchronized (this) {
                checkIdle();
                sharing = true;
            }
            try {
                Offer offer = offering.get();
                seal(SHARED);
                return offer;
            } finally {
                synchronized (this) {
                    sharing = false;
                }
            }
        }
    }

    /**
     * Refuses every update from now on.
     *
     * @param reason completes "Cannot update the weights in place: ", with a remedy
     * @throws IllegalStateException if an update is under way
     */
    public synchronized void seal(String reason) {
        checkIdle();
        sealedBecause = reason;
    }

    /** Runs an update, which returns the new metadata. */
    void update(Update update) {
        synchronized (this) {
            if (sealedBecause != null || sharing) {
                throw new IllegalStateException(
                        "Cannot update the weights in place: " + (sharing ? SHARED : sealedBecause));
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
