package dev.hotbay.dlpack.internal.process;

import static java.lang.foreign.ValueLayout.ADDRESS;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Predicate;

/**
 * Keeps the destructors of native libraries from hanging the exit.
 *
 * <p>A native thread that has made an upcall cannot end once the JVM has stopped (JDK-8391662), so the destructor of a
 * thread pool would wait for it for ever. If such a thread is alive at exit, no destructor runs, unless the system
 * property {@value #SWITCH} is off by then.
 */
public final class NativeDestructors {
    private static final String SWITCH = "hotbay.exit.skip_destructors";
    private static final Set<Thread> THREADS = ProcessWide.get("exit.threads", NativeDestructors::install);

    private NativeDestructors() {}

    /** To be called in every upcall, and harmless elsewhere. */
    public static void noteUpcall() {
        Thread thread = Thread.currentThread();
        // So the JVM sets up a thread that it did not start.
        if (thread.getContextClassLoader() == null
                && thread.isDaemon()
                && thread.getName().startsWith("Thread-")) {
            THREADS.add(thread);
        }
    }

    /**
     * Returns an action after which the process ends, when it does, with its status and its C streams flushed, but
     * before any destructor. The action does nothing where the C library is not glibc, or the switch is off.
     */
    public static MethodHandle skipping() {
        Linker linker = Linker.nativeLinker();
        SymbolLookup libc = linker.defaultLookup();
        Optional<MemorySegment> onExit = libc.find("on_exit");
        if (onExit.isEmpty()) {
            return MethodHandles.zero(void.class);
        }
        // Exit handlers run last first, and those of on_exit are given the status.
        MethodHandle register = MethodHandles.insertArguments(
                linker.downcallHandle(onExit.get(), FunctionDescriptor.ofVoid(ADDRESS, ADDRESS)),
                1,
                MemorySegment.NULL);
        MethodHandle skip = MethodHandles.foldArguments(
                register.bindTo(libc.findOrThrow("fcloseall")), register.bindTo(libc.findOrThrow("_exit")));
        return MethodHandles.guardWithTest(isSwitchedOff(), MethodHandles.zero(void.class), skip);
    }

    /** Reads the property at exit, so that a program may set it at any time. */
    private static MethodHandle isSwitchedOff() {
        MethodHandle read = JdkHandles.function(System.class, "getProperty", String.class, String.class, String.class);
        MethodHandle matches = JdkHandles.method(String.class, "matches", boolean.class, String.class);
        return MethodHandles.filterReturnValue(
                MethodHandles.insertArguments(read, 0, SWITCH, "true"),
                MethodHandles.insertArguments(matches, 1, "(?i)\\s*(false|off|no|0)\\s*"));
    }

    private static Set<Thread> install() {
        Set<Thread> threads = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
        Predicate<?> isAlive =
                JdkHandles.proxy(Predicate.class, JdkHandles.method(Thread.class, "isAlive", boolean.class));
        MethodHandle removeLiving = MethodHandles.insertArguments(
                JdkHandles.method(Set.class, "removeIf", boolean.class, Predicate.class), 0, threads, isAlive);
        ExitOrder.last(MethodHandles.guardWithTest(removeLiving, skipping(), MethodHandles.zero(void.class)));
        return threads;
    }
}
