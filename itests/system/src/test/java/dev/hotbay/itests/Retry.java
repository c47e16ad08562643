package dev.hotbay.itests;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** For what happens on another thread. */
public final class Retry {
    private Retry() {}

    /** Retries the assertions until they hold, or throws their last failure. */
    public static void within(Duration limit, Runnable assertions) {
        long deadline = System.nanoTime() + limit.toNanos();
        while (true) {
            try {
                assertions.run();
                return;
            } catch (AssertionError notYet) {
                if (System.nanoTime() - deadline > 0) {
                    throw notYet;
                }
                LockSupport.parkNanos(Duration.ofMillis(2).toNanos());
            }
        }
    }
}
