package dev.hotbay.model.internal.pressure;

import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * What the models of one scope share. Under a quota they take turns to load: two loads at once could each take half of
 * the room and both fail. The holder of the turn may wait for busy models, so nobody waits for it while in a run.
 */
public final class Budget {
    private final Scope scope;
    private final Lease reclaimer;
    private final ReentrantLock turn = new ReentrantLock(true);

    /** Guarded by the monitor of {@link Residents}. */
    private int members;

    Budget(Scope scope, Lease reclaimer) {
        this.scope = scope;
        this.reclaimer = reclaimer;
    }

    Member join(Runnable leave) {
        members++;
        return new Member(leave);
    }

    /** Says whether that was the last member. */
    boolean leave() {
        boolean last = --members == 0;
        if (last) {
            reclaimer.close();
        }
        return last;
    }

    /** One model's part in it. */
    public final class Member implements AutoCloseable {
        private final Runnable leave;

        private Member(Runnable leave) {
            this.leave = leave;
        }

        /**
         * Does something in the scope's turn, or at once if that has no quota.
         *
         * @param checkWanted throws to end the wait
         */
        public <T> T inTurn(Runnable checkWanted, Supplier<T> action) {
            return scope.quota().isEmpty() ? action.get() : Waiting.holding(turn, checkWanted, action);
        }

        public boolean hasTurn() {
            return turn.isHeldByCurrentThread();
        }

        @Override
        public void close() {
            leave.run();
        }
    }
}
