package dev.hotbay.device.internal.scope;

import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.core.WaitInterruptedException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Charges a scope for a reservation, first come first served. */
final class Reservations {
    /** A reclaimer may come to have something to give with no refund to show for it, so the first in turn asks again. */
    private static final long ASK_AGAIN_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private Reservations() {}

    static void charge(OwnerScope scope, Budget budget, long bytes, Duration timeout) {
        if (bytes < 0 || timeout.isNegative()) {
            throw new IllegalArgumentException(
                    "Cannot reserve " + bytes + " bytes within " + timeout + ": neither is ever negative.");
        }
        scope.checkOpen();
        if (bytes == 0 || (!budget.hasQueue() && scope.tryChargeAfterReclaiming(bytes))) {
            return;
        }
        if (timeout.isZero()) {
            throw refusal(scope, budget, bytes, budget.hasQueue() ? ", and others wait for room" : "");
        }
        budget.joinQueue();
        try {
            awaitRoom(scope, budget, bytes, timeout);
        } finally {
            budget.leaveQueue();
        }
    }

    private static void awaitRoom(OwnerScope scope, Budget budget, long bytes, Duration timeout) {
        long start = System.nanoTime();
        while (true) {
            scope.checkOpen();
            if (bytes > budget.limit()) {
                throw refusal(scope, budget, bytes, ", so no wait can help");
            }
            boolean first = budget.isMyTurn();
            if (first && scope.tryChargeAfterReclaiming(bytes)) {
                return;
            }
            long left = TimeUnit.NANOSECONDS.convert(timeout) - (System.nanoTime() - start);
            if (left <= 0) {
                throw refusal(scope, budget, bytes, ", and its turn with room did not come within " + timeout);
            }
            LockSupport.parkNanos(budget, first ? Math.min(left, ASK_AGAIN_NANOS) : left);
            if (Thread.currentThread().isInterrupted()) {
                throw new WaitInterruptedException("Interrupted while waiting for room in the scope " + scope + ".");
            }
        }
    }

    private static QuotaExceededException refusal(OwnerScope scope, Budget budget, long bytes, String detail) {
        return new QuotaExceededException("The scope %s cannot reserve %d bytes: it uses %d of its quota of %d%s. %s"
                .formatted(
                        scope,
                        bytes,
                        budget.used(),
                        budget.limit(),
                        detail,
                        "Close buffers or reservations, reserve less, or raise the quota."));
    }
}
