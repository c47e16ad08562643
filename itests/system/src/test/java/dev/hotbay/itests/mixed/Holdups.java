package dev.hotbay.itests.mixed;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;

/** What keeps streams from moving. Only a step that may wait lifts it, so a queued call that waits hangs. */
final class Holdups {
    private final List<CompletableFuture<Void>> gates = new CopyOnWriteArrayList<>();

    /** A gate that opens with the others. */
    CompletableFuture<Void> add() {
        var gate = new CompletableFuture<Void>();
        gates.add(gate);
        return gate;
    }

    boolean any() {
        return !gates.isEmpty();
    }

    /** Not at once, so that a call which should wait and does not sees the wrong bytes. */
    void releaseSoon() {
        gates.forEach(gate -> gate.completeOnTimeout(null, 2, TimeUnit.MILLISECONDS));
    }

    void release() {
        gates.forEach(gate -> gate.complete(null));
        gates.clear();
    }
}
