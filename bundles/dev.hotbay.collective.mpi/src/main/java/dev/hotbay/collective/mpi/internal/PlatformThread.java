package dev.hotbay.collective.mpi.internal;

import java.util.concurrent.atomic.AtomicReference;

/** Keeps MPI off virtual threads, which may change their carrier between two calls. */
final class PlatformThread {
    private PlatformThread() {}

    /** Runs the work on a platform thread, passes an interrupt on to it, and returns only when it has ended. */
    static void run(Runnable work) {
        if (!Thread.currentThread().isVirtual()) {
            work.run();
            return;
        }
        AtomicReference<Throwable> thrown = new AtomicReference<>();
        Thread worker = Thread.ofPlatform()
                .name("hotbay-mpi")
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
