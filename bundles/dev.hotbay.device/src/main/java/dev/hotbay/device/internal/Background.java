package dev.hotbay.device.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Platform threads, made on demand. None stays once there is nothing to do. */
final class Background implements Executor {
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 5, TimeUnit.SECONDS, new SynchronousQueue<>(), Background::newThread);

    @Override
    public void execute(Runnable task) {
        threads.execute(task);
    }

    /**
     * For calls that depend on the OS thread. A virtual thread may change that at any contended lock, even one deep in
     * the JDK's linking of a native call, so no sequence of vendor calls is safe on it.
     */
    void runOnPlatformThread(Runnable call) {
        onPlatformThread(() -> {
            call.run();
            return call;
        });
    }

    /** As {@link #runOnPlatformThread}, with a result. */
    <T> T onPlatformThread(Supplier<T> call) {
        if (!Thread.currentThread().isVirtual()) {
            return call.get();
        }
        try {
            return CompletableFuture.supplyAsync(call, threads).join();
        } catch (CompletionException e) {
            switch (e.getCause()) {
                case RuntimeException failure -> throw failure;
                case Error failure -> throw failure;
                case null, default -> throw e;
            }
        }
    }

    /** Ends idle threads. Memory can outlive the bundle, so later releases still get a thread. */
    void stop() {
        threads.setKeepAliveTime(1, TimeUnit.NANOSECONDS);
    }

    private static Thread newThread(Runnable task) {
        Thread thread = Thread.ofPlatform()
                .name("hotbay-device")
                .daemon()
                .inheritInheritableThreadLocals(false)
                .unstarted(task);
        // The inherited loader would be that of whichever application happened to need the thread.
        thread.setContextClassLoader(Background.class.getClassLoader());
        return thread;
    }
}
