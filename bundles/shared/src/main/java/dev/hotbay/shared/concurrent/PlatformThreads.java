package dev.hotbay.shared.concurrent;

import java.util.ArrayDeque;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Daemon platform threads, for native calls that block or that depend on the OS thread. A virtual thread may change its
 * carrier at any contended lock, even one inside the JDK's linking of a call, so no sequence of such calls is safe on it.
 *
 * <p>Threads start on demand and end when idle, so the pool needs no closing. Past its limit tasks wait their turn. As
 * tasks may wait for each other, a pool in which none has started for a quarter of a second adds one thread.
 */
public final class PlatformThreads implements Executor {
    private static final long STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final ThreadFactory factory;
    private final int limit;
    private final ArrayDeque<Runnable> queue = new ArrayDeque<>();
    private long keepAliveNanos = TimeUnit.SECONDS.toNanos(2);
    private int threads;
    private int idle;
    private long started;
    private boolean watched;

    /** Makes a pool that has no thread yet. */
    public PlatformThreads(String name, int limit) {
        this(name, limit, 0);
    }

    /** Makes a pool whose threads have stacks of some size, or of the JVM's usual one for 0. */
    public PlatformThreads(String name, int limit, long stackBytes) {
        this.factory = task -> detached(Thread.ofPlatform().daemon().stackSize(stackBytes), name, task);
        this.limit = limit;
    }

    /** Makes daemon threads that keep nothing of the application that happened to need them. */
    public static ThreadFactory factory(String name) {
        return task -> {
            // A thread that has ended keeps its task, and Felix may keep a thread that has loaded a class.
            AtomicReference<@Nullable Runnable> pending = new AtomicReference<>(task);
            return detached(
                    Thread.ofPlatform().daemon(),
                    name,
                    () -> Objects.requireNonNull(pending.getAndSet(null)).run());
        };
    }

    /** Starts a thread of its own for a task that lasts, or that may never return. */
    public static Thread start(String name, Runnable task) {
        Thread thread = factory(name).newThread(task);
        thread.start();
        return thread;
    }

    /** Whether the current thread stays on one OS thread. */
    public static boolean isCurrent() {
        return !Thread.currentThread().isVirtual();
    }

    /**
     * Makes a call on this thread if it is a platform thread, else on one of the pool's. It passes an interrupt on,
     * returns only when the call has ended, and throws what that threw.
     */
    public <T> T call(Supplier<T> call) {
        return isCurrent() ? call.get() : handOff(call);
    }

    /** As {@link #call}, but always on one of the pool's threads. */
    public <T> T handOff(Supplier<T> call) {
        Handoff<T> handoff = new Handoff<>(call);
        execute(handoff);
        return handoff.join();
    }

    /** As {@link #call}, without a result. */
    public void run(Runnable call) {
        call(() -> {
            call.run();
            return call;
        });
    }

    @Override
    public synchronized void execute(Runnable task) {
        if (idle > queue.size()) {
            notify();
        } else if (threads < limit) {
            addThread();
        } else if (!watched) {
            detached(Thread.ofVirtual(), "hotbay-stall-watch", this::watch).start();
            watched = true;
        }
        queue.add(task);
    }

    /** From now on a thread ends as soon as it is idle, so that a stopped bundle's classes can go. Tasks still run. */
    public synchronized void stop() {
        keepAliveNanos = 0;
        notifyAll();
    }

    private static Thread detached(Thread.Builder builder, String name, Runnable task) {
        Thread thread = builder.name(name).inheritInheritableThreadLocals(false).unstarted(task);
        thread.setContextClassLoader(PlatformThreads.class.getClassLoader());
        return thread;
    }

    private void addThread() {
        factory.newThread(this::work).start();
        threads++;
    }

    private void work() {
        try {
            while (runNext()) {
                Thread.interrupted(); // A task's interrupt is not the next one's.
            }
        } catch (RuntimeException | Error e) {
            synchronized (this) {
                threads--;
                if (!queue.isEmpty()) {
                    addThread();
                }
            }
            throw e;
        }
    }

    /** A method of its own, so that an idle thread's frame does not keep its last task reachable. */
    private boolean runNext() {
        Runnable task = take();
        if (task == null) {
            return false;
        }
        task.run();
        return true;
    }

    private synchronized @Nullable Runnable take() {
        long since = System.nanoTime();
        while (queue.isEmpty()) {
            long left = keepAliveNanos - (System.nanoTime() - since);
            if (left <= 0 || threads > limit) {
                threads--;
                return null;
            }
            idle++;
            try {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } catch (InterruptedException ignored) {
                // It was meant for a task that has ended.
            } finally {
                idle--;
            }
        }
        started++;
        return queue.remove();
    }

    private void watch() {
        for (long seen = -1; ; LockSupport.parkNanos(STALL_NANOS)) {
            synchronized (this) {
                watched = !queue.isEmpty();
                if (!watched) {
                    return;
                }
                if (started == seen) {
                    // The newest task is the likeliest to be what the blocked ones wait for.
                    queue.addFirst(queue.removeLast());
                    addThread();
                    seen++;
                } else {
                    seen = started;
                }
            }
        }
    }

    /** One call that a virtual thread waits for. */
    private static final class Handoff<T> implements Runnable {
        private final Supplier<T> call;
        private final CountDownLatch ended = new CountDownLatch(1);
        private @Nullable T result;
        private @Nullable Throwable failure;
        private @Nullable Thread runner;
        private boolean interrupted;

        Handoff(Supplier<T> call) {
            this.call = call;
        }

        @Override
        public void run() {
            try {
                setRunner(Thread.currentThread());
                result = call.get();
            } catch (Throwable e) {
                failure = e;
            } finally {
                setRunner(null);
                ended.countDown();
            }
        }

        T join() {
            while (ended.getCount() > 0) {
                try {
                    ended.await();
                } catch (InterruptedException e) {
                    passInterruptOn();
                }
            }
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
            return switch (failure) {
                case null -> Objects.requireNonNull(result);
                case RuntimeException e -> throw e;
                case Error e -> throw e;
                default -> throw new IllegalStateException(failure);
            };
        }

        private synchronized void setRunner(@Nullable Thread thread) {
            runner = thread;
            if (thread != null && interrupted) {
                thread.interrupt();
            }
        }

        private synchronized void passInterruptOn() {
            interrupted = true;
            if (runner != null) {
                runner.interrupt();
            }
        }
    }
}
