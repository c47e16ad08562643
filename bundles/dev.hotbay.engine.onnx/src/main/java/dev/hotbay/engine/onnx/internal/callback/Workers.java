package dev.hotbay.engine.onnx.internal.callback;

import static java.lang.foreign.ValueLayout.ADDRESS;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.lang.foreign.Arena;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Gives ONNX Runtime's thread pools Java's daemon threads. Its own would attach to the JVM when they first allocate,
 * and could then hang its exit (JDK-8391662). These also know their session, and show in thread dumps.
 */
public final class Workers implements AutoCloseable {
    private static final CFunction WORK = CFunction.ofVoid("OrtThreadWorkerFn", ADDRESS);

    private final Map<Long, Thread> threads = new ConcurrentHashMap<>();
    private final Arena arena = Arena.ofShared();
    private final long create = Upcalls.of(arena, this, "create", 3);
    private final long join = Upcalls.of(arena, this, "join", 1);

    /** The {@code OrtCustomCreateThreadFn}, to be called within {@link Allocators#charging}. */
    public long createFunction() {
        return create;
    }

    /** The {@code OrtCustomJoinThreadFn}. */
    public long joinFunction() {
        return join;
    }

    @Override
    public void close() {
        arena.close();
    }

    /** An upcall. Zero fails the session's creation. */
    long create(long options, long function, long argument) {
        try {
            NativeFunction work = NativeFunction.at(WORK, function);
            Thread thread = PlatformThreads.start("hotbay-onnx", Allocators.inherit(() -> work.call(argument)));
            threads.put(thread.threadId(), thread);
            return thread.threadId();
        } catch (Throwable _) {
            return 0;
        }
    }

    /** An upcall, whose result C ignores. The pool is freed next, so an interrupt must not cut the wait short. */
    long join(long handle) {
        Thread thread = threads.remove(handle);
        boolean interrupted = false;
        while (thread != null && thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException | OutOfMemoryError e) {
                interrupted |= e instanceof InterruptedException;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return 0;
    }
}
