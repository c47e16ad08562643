package dev.hotbay.shared.transport;

import java.util.concurrent.atomic.AtomicReference;

/** Keeps a series of native calls off virtual threads, which may change their carrier between two calls. */
public final class PlatformThread {
    private PlatformThread() {}

    /** Runs the work on a platform thread, passes an interrupt on to it, and returns only when it has ended. */
    public static void run(String threadName, Runnable work) {
        if (!Thread.currentThread().isVirtual()) {
            work.run();
            return;
        }
        AtomicReference<Throwable> thrown = new AtomicReference<>();
        Thread worker = Thread.ofPlatform()
                .name(threadName)
                .daemon()
                .uncaughtExceptionHandler((_, failure) -> thrown.set(failure))
                .start(work);
        boolean interrupted = false;
        while (worker.isAlive()) {
            try {
                worker.join();
            } catch (InterruptedException e) {
                interrupted = true;
                worker.interrupt();
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        switch (thrown.get()) {
            case null -> {}
            case Error error -> throw error;
            case Throwable failure -> throw (RuntimeException) failure;
        }
    }
}
