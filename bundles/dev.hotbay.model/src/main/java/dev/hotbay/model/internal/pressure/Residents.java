package dev.hotbay.model.internal.pressure;

import dev.hotbay.core.Scope;
import dev.hotbay.core.Shortage;
import dev.hotbay.shared.concurrent.Backoff;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/** The loaded models of all scopes, evicted least recently used first. Any thread may call. */
public final class Residents {
    /** An idle model is unloaded at once, unless a run has just slipped in or its device is being captured. */
    private static final Duration IDLE_WAIT = Duration.ofSeconds(1);

    private static final Duration BUSY_WAIT = Duration.ofSeconds(30);

    private final Set<Resident> all = ConcurrentHashMap.newKeySet();
    private final Map<Scope, Budget> budgets = new HashMap<>();

    /** Has a scope's shortages answered, until each that asked has closed the result. */
    public synchronized Budget.Member join(Scope scope) {
        Budget budget = budgets.computeIfAbsent(
                scope, _ -> new Budget(scope, scope.whenShort(shortage -> evictIdle(scope, shortage))));
        return budget.join(() -> leave(scope, budget));
    }

    public void add(Resident resident) {
        all.add(resident);
    }

    public void remove(Resident resident) {
        all.remove(resident);
    }

    /**
     * Evicts a model though it is busy, and waits for its runs to end. Only the holder of the scope's turn may.
     *
     * @param wanted turns false to end the wait
     * @return whether one has been unloaded
     */
    public boolean awaitRoom(Resident needy, BooleanSupplier wanted) {
        Predicate<Resident> rival = each -> !each.equals(needy) && each.scope().equals(needy.scope());
        Optional<Resident> leaving = oldest(rival.and(Resident::isRetired));
        Resident victim =
                leaving.or(() -> oldest(rival.and(Resident::isEvictable))).orElse(null);
        if (victim == null) {
            return false;
        }
        victim.evict();
        return awaitBusy(victim::isUnloaded, wanted);
    }

    public List<Resident> all() {
        return List.copyOf(all);
    }

    /** Waits for runs to end, for as long as that is wanted, and says whether they did. */
    public static boolean awaitBusy(BooleanSupplier ended, BooleanSupplier wanted) {
        return Backoff.SLEEPING.until(() -> ended.getAsBoolean() || !wanted.getAsBoolean(), BUSY_WAIT)
                && ended.getAsBoolean();
    }

    private boolean evictIdle(Scope scope, Shortage shortage) {
        String full = shortage.device().orElse(null);
        if (full == null && shortage.bytes() > scope.usedBytes()) {
            return false; // It would not fit an empty scope.
        }
        Predicate<Resident> inTheWay = each ->
                full == null ? each.scope().equals(scope) : each.device().equals(full);
        Resident victim = oldest(inTheWay.and(each -> each.isEvictable() && each.isIdle()))
                .orElse(null);
        if (victim == null) {
            // Another thread that is short may have got to the last idle one first.
            return oldest(inTheWay.and(Resident::isUnloading))
                    .filter(leaving -> Backoff.SLEEPING.until(leaving::isUnloaded, IDLE_WAIT))
                    .isPresent();
        }
        victim.evict();
        var _ = Backoff.SLEEPING.until(victim::isUnloaded, IDLE_WAIT);
        return true;
    }

    private Optional<Resident> oldest(Predicate<Resident> eligible) {
        return all.stream().filter(eligible).min((a, b) -> Long.signum(a.lastUsed() - b.lastUsed()));
    }

    private synchronized void leave(Scope scope, Budget budget) {
        if (budget.leave()) {
            budgets.remove(scope);
        }
    }
}
