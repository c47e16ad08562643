package dev.hotbay.python.internal;

import dev.hotbay.dlpack.internal.process.NativeDestructors;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets Python's threads give up the interpreter lock while Java blocks, and keeps them safe at exit.
 *
 * <p>Finalisation ends a daemon thread as soon as that asks for the lock. With Java frames on its stack, that would
 * crash the JVM. So once exit has begun such a thread stops here instead, for good.
 */
final class Upcalls {
    private static final Duration DRAIN_LIMIT = Duration.ofSeconds(1);

    /** Upcalls that have the lock or may ask for it. */
    private final AtomicInteger active = new AtomicInteger();

    private volatile @Nullable Thread finalizer;

    void enter() {
        NativeDestructors.noteUpcall();
        active.incrementAndGet();
        if (isTooLate()) {
            CApi.EVAL_SAVE_THREAD.call();
            stopForGood();
        }
    }

    void leave() {
        active.decrementAndGet();
    }

    /** Runs code that touches no Python object, and lets other Python threads run meanwhile. */
    <T extends @Nullable Object> T unlocked(Supplier<T> code) {
        long thread = CApi.EVAL_SAVE_THREAD.call();
        active.decrementAndGet();
        try {
            return code.get();
        } finally {
            active.incrementAndGet();
            if (isTooLate()) {
                stopForGood();
            }
            CApi.EVAL_RESTORE_THREAD.call(thread);
        }
    }

    void runUnlocked(Runnable code) {
        this.<@Nullable Void>unlocked(() -> {
            code.run();
            return null;
        });
    }

    /** Called by the thread that is about to finalise. Gives the others a moment to leave. */
    void exiting() {
        finalizer = Thread.currentThread();
        runUnlocked(() -> {
            long deadline = System.nanoTime() + DRAIN_LIMIT.toNanos();
            while (active.get() > 0 && System.nanoTime() - deadline < 0) {
                LockSupport.parkNanos(1_000_000);
            }
        });
    }

    private boolean isTooLate() {
        Thread thread = finalizer;
        return thread != null && !thread.equals(Thread.currentThread());
    }

    private void stopForGood() {
        active.decrementAndGet();
        while (true) {
            Thread.interrupted();
            LockSupport.park(this);
        }
    }
}
