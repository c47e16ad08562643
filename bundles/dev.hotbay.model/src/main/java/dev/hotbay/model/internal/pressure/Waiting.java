package dev.hotbay.model.internal.pressure;

import dev.hotbay.core.WaitInterruptedException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** Waits for a lock in a way that a time-out or a cancellation can end. */
public final class Waiting {
    private static final long CHECK_MILLIS = 20;

    private Waiting() {}

    /** Does something under a lock, and checks now and then while it waits whether that is still wanted. */
    public static <T> T holding(ReentrantLock lock, Runnable checkWanted, Supplier<T> action) {
        try {
            while (!lock.tryLock(CHECK_MILLIS, TimeUnit.MILLISECONDS)) {
                checkWanted.run();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new WaitInterruptedException("Interrupted while waiting for a model to be loaded.");
        }
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }
}
