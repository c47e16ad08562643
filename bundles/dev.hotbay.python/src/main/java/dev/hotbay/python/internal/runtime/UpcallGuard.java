package dev.hotbay.python.internal.runtime;

import dev.hotbay.dlpack.internal.process.NativeDestructors;
import dev.hotbay.python.internal.capi.CApi;
import dev.hotbay.shared.concurrent.Backoff;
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
public final class UpcallGuard {
    private static final Duration DRAIN_LIMIT = Duration.ofSeconds(1);

    /** Upcalls that have the lock or may ask for it. */
    private final AtomicInteger active = new AtomicInteger();

    private volatile @Nullable Thread finalizer;

    public void enter() {
        NativeDestructors.noteUpcall();
        active.incrementAndGet();
        if (isFinalizingElsewhere()) {
            CApi.EVAL_SAVE_THREAD.call();
            parkForever();
        }
    }

    public void leave() {
        active.decrementAndGet();
    }

    /** Runs code that touches no Python object, and lets other Python threads run meanwhile. */
    public <T extends @Nullable Object> T unlocked(Supplier<T> code) {
        long thread = CApi.EVAL_SAVE_THREAD.call();
        active.decrementAndGet();
        try {
            return code.get();
        } finally {
            active.incrementAndGet();
            if (isFinalizingElsewhere()) {
                parkForever();
            }
            CApi.EVAL_RESTORE_THREAD.call(thread);
        }
    }

    public void runUnlocked(Runnable code) {
        this.<@Nullable Void>unlocked(() -> {
            code.run();
            return null;
        });
    }

    /** Called by the thread that is about to finalise. Gives the others a moment to leave. */
    public void exiting() {
        finalizer = Thread.currentThread();
        runUnlocked(() -> Backoff.SLEEPING.until(() -> active.get() <= 0, DRAIN_LIMIT));
    }

    private boolean isFinalizingElsewhere() {
        Thread thread = finalizer;
        return thread != null && !thread.equals(Thread.currentThread());
    }

    private void parkForever() {
        active.decrementAndGet();
        while (true) {
            Thread.interrupted();
            LockSupport.park(this);
        }
    }
}
