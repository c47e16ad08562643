package dev.hotbay.device.internal.scope;

import dev.hotbay.core.Reclaimer;
import dev.hotbay.core.Shortage;
import java.util.Collection;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One request's appeals to reclaimers. Its thread holds no lock of the core. */
public final class Reclaim {
    private static final Logger LOG = LoggerFactory.getLogger(Reclaim.class);

    /** A reclaimer that always answers yes must not keep a request from failing. */
    private static final int MOST_FRUITLESS_ROUNDS = 8;

    private static final ScopedValue<Boolean> IN_RECLAIMER = ScopedValue.newInstance();

    private long leastInUse = Long.MAX_VALUE;
    private int fruitless;

    record Need(long bytes, Optional<String> device) implements Shortage {}

    /**
     * Asks in order until one gives something back, and says whether the request is worth another try.
     *
     * @param inUse the bytes that stand in its way now
     */
    boolean ask(Collection<? extends Reclaimer> reclaimers, Shortage shortage, long inUse) {
        fruitless = inUse < leastInUse ? 0 : fruitless + 1;
        leastInUse = Math.min(leastInUse, inUse);
        return fruitless < MOST_FRUITLESS_ROUNDS
                && !IN_RECLAIMER.isBound()
                && ScopedValue.where(IN_RECLAIMER, true)
                        .call(() -> reclaimers.stream().anyMatch(each -> askOne(each, shortage)));
    }

    private static boolean askOne(Reclaimer reclaimer, Shortage shortage) {
        try {
            return reclaimer.giveBack(shortage);
        } catch (RuntimeException | LinkageError e) {
            LOG.warn("A reclaimer failed to give memory back.", e);
            return false;
        }
    }
}
