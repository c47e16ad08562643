package dev.hotbay.dlpack.internal.process;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * The process's one shutdown hook. The JVM runs hooks all at once, but these steps have an order: an interpreter is
 * finalised first, which calls deleters, and only then are the remaining deleters taken away.
 */
public final class ExitOrder {
    private static final Map.Entry<Deque<Runnable>, AtomicBoolean> SHARED = ProcessWide.get("exit", ExitOrder::install);
    private static final Deque<Runnable> STEPS = SHARED.getKey();
    private static final AtomicBoolean REACHED_LAST = SHARED.getValue();

    private ExitOrder() {}

    /** Adds a step, built from JDK types alone, before all others. */
    public static void first(MethodHandle step) {
        STEPS.addFirst(runnable(step));
    }

    /** Adds a step, built from JDK types alone, after all others. */
    public static void last(MethodHandle step) {
        STEPS.addLast(runnable(step));
    }

    /** Whether it is too late to count on a step added by {@link #last}. */
    public static boolean hasReachedLastStep() {
        return REACHED_LAST.get();
    }

    private static Runnable runnable(MethodHandle step) {
        return JdkHandles.proxy(Runnable.class, JdkHandles.reportingFailures(step));
    }

    private static Map.Entry<Deque<Runnable>, AtomicBoolean> install() {
        Deque<Runnable> steps = new ConcurrentLinkedDeque<>();
        AtomicBoolean reachedLast = new AtomicBoolean();
        MethodHandle set = JdkHandles.method(AtomicBoolean.class, "set", void.class, boolean.class);
        steps.add(runnable(MethodHandles.insertArguments(set, 0, reachedLast, true)));

        Object run = JdkHandles.proxy(Consumer.class, JdkHandles.method(Runnable.class, "run", void.class));
        MethodHandle forEach = JdkHandles.method(Iterable.class, "forEach", void.class, Consumer.class);
        Thread hook = Thread.ofPlatform()
                .name("hotbay-exit")
                .inheritInheritableThreadLocals(false)
                .unstarted(runnable(MethodHandles.insertArguments(forEach, 0, steps, run)));
        hook.setContextClassLoader(null);
        try {
            Runtime.getRuntime().addShutdownHook(hook);
        } catch (IllegalStateException alreadyExiting) {
            reachedLast.set(true);
        }
        return Map.entry(steps, reachedLast);
    }
}
