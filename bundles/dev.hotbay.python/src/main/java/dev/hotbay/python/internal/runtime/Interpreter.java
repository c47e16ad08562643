package dev.hotbay.python.internal.runtime;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.dlpack.internal.process.ExitOrder;
import dev.hotbay.dlpack.internal.process.JdkHandles;
import dev.hotbay.dlpack.internal.process.NativeDestructors;
import dev.hotbay.dlpack.internal.process.ProcessWide;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeLinkException;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.python.internal.capi.CApi;
import dev.hotbay.python.internal.capi.Py;
import dev.hotbay.python.internal.capi.Refs;
import java.lang.foreign.Arena;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/**
 * The process's one interpreter. Extension modules do not survive finalisation, so it lasts until the JVM exits,
 * whatever becomes of this bundle.
 */
public final class Interpreter {
    /** The Python module that serves Java's requests. */
    public static final String HOST_MODULE = "_hotbay_host";

    /** CPython counts on the stack of a native main thread, and overflowing one in C would end the process. */
    private static final long STACK_BYTES = 16L << 20;

    private static final long FINALIZE_SECONDS = 5;
    private static final int EVERYONE = Integer.MAX_VALUE;

    /** Python must be finalised on the thread that initialised it, and scripts expect to run there. */
    public static final ExecutorService MAIN_THREAD =
            ProcessWide.get("python.main", () -> Executors.newFixedThreadPool(1, threads("hotbay-python-main")));

    /**
     * Java threads hold a permit while they are in Python, and finalisation takes them all. It would otherwise end such
     * a thread behind the JVM's back.
     */
    private static final Semaphore GATE = ProcessWide.get("python.gate", () -> new Semaphore(EVERYONE, true));

    private static final AtomicReference<String> RUNNING = ProcessWide.get("python.running", AtomicReference::new);

    private static final String GUEST_MODULE = "_hotbay_guest";

    private Interpreter() {}

    /** Not {@code PlatformThreads}: Python needs a larger stack, and the main thread must hold no class of a bundle. */
    static ThreadFactory threads(String name) {
        return Thread.ofPlatform()
                .name(name)
                .daemon()
                .stackSize(STACK_BYTES)
                .inheritInheritableThreadLocals(false)
                .factory();
    }

    /** Describes the interpreter, if it has been started. */
    public static Optional<String> running() {
        return Optional.ofNullable(RUNNING.get());
    }

    /** Starts the interpreter, unless it is running. Needs no lock. */
    public static void start(Supplier<Installation> installation) {
        synchronized (RUNNING) {
            if (RUNNING.get() != null) {
                return;
            }
            Installation chosen = installation.get();
            try {
                // Extension modules do not link against libpython; they expect its symbols to be there.
                NativeLibrary.openGlobal(chosen.library());
            } catch (NativeLinkException e) {
                throw new UnavailableException(chosen.describe() + " cannot be loaded. " + e.getMessage(), e);
            }
            if (CApi.IS_INITIALIZED.call() != 0) {
                throw new UnavailableException("Something else in this process has started Python, so Hotbay cannot.");
            }
            try {
                CompletableFuture.runAsync(() -> initialize(chosen), MAIN_THREAD)
                        .join();
            } catch (CompletionException e) {
                throw new UnavailableException(chosen.describe() + " could not be started.", e);
            }
            RUNNING.set(chosen.describe());
        }
    }

    /** Brings the bundle's own modules up to date. An earlier revision may have started the interpreter. */
    public static void loadModules() {
        try (Refs refs = new Refs()) {
            if (CApi.DICT_GET_ITEM.call(CApi.IMPORT_GET_MODULE_DICT.call(), refs.own(Py.name(GUEST_MODULE))) == 0) {
                refs.own(Py.load(GUEST_MODULE));
            }
            refs.own(Py.load(HOST_MODULE));
        }
    }

    /**
     * Finalises now, rather than at exit, and waits for as long as Python's destructors take. It gives up only on a
     * Java thread that does not leave Python. Needs no lock.
     */
    public static void finalizeNow() {
        FutureTask<?> finalization = finalization();
        MAIN_THREAD.execute(finalization);
        try {
            try {
                finalization.get(FINALIZE_SECONDS, TimeUnit.SECONDS);
            } catch (TimeoutException e) {
                if (!GATE.hasQueuedThreads()) {
                    finalization.get();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new WaitInterruptedException("Interrupted while Python was being finalised.");
        } catch (ExecutionException e) {
            throw new IllegalStateException("Python could not be finalised.", e);
        }
    }

    /** Runs code with the interpreter lock, on this platform thread. Returns false instead once the JVM is exiting. */
    public static boolean enter(Runnable code) {
        if (GATE.hasQueuedThreads() || !GATE.tryAcquire()) {
            return false;
        }
        long state = CApi.GIL_ENSURE.call();
        try {
            code.run();
            return true;
        } finally {
            CApi.GIL_RELEASE.call(state);
            GATE.release();
        }
    }

    /** Whether Python runs on this thread, further up its stack. The thread may have given up the lock meanwhile. */
    static boolean isPythonThread() {
        // A deleter may come when the bundle has been uninstalled, and its loader could not load PlatformThreads.
        return !Thread.currentThread().isVirtual() && CApi.GIL_GET_THIS_THREAD_STATE.call() != 0;
    }

    private static void initialize(Installation installation) {
        // Each of these makes the interpreter take SIGSEGV from the JVM as it starts.
        for (String variable : List.of("PYTHONFAULTHANDLER", "PYTHONDEVMODE")) {
            if (System.getenv(variable) != null) {
                try (Scratch name = Scratch.of(variable)) {
                    CApi.PROCESS
                            .function(CFunction.of("unsetenv", JAVA_INT, ADDRESS))
                            .call(name.address());
                }
            }
        }
        long utf8Mode = CApi.PROCESS.symbol("Py_UTF8Mode");
        if (installation.utf8() && utf8Mode != 0) {
            NativeMemory.ALL.set(JAVA_INT, utf8Mode, 1);
        }
        int[] wideName = (installation.executable() + '\0').codePoints().toArray();
        CApi.SET_PROGRAM_NAME.call(
                Arena.global().allocateFrom(JAVA_INT, wideName).address());
        int withoutSignalHandlers = 0;
        CApi.INITIALIZE_EX.call(withoutSignalHandlers);
        try {
            ExitOrder.first(exitStep());
            loadModules();
        } finally {
            CApi.EVAL_SAVE_THREAD.call();
        }
    }

    /**
     * Finalises on the main thread. If Python is still busy after a while, the process ends without running native
     * destructors, as PyTorch's would wait for the interpreter lock for ever.
     */
    private static MethodHandle exitStep() {
        FutureTask<?> finalization = finalization();
        MethodHandle submit = MethodHandles.insertArguments(
                JdkHandles.method(Executor.class, "execute", void.class, Runnable.class), 0, MAIN_THREAD, finalization);
        MethodHandle await = MethodHandles.insertArguments(
                JdkHandles.method(Future.class, "get", Object.class, long.class, TimeUnit.class),
                0,
                finalization,
                FINALIZE_SECONDS,
                TimeUnit.SECONDS);
        MethodHandle step = MethodHandles.dropReturn(MethodHandles.foldArguments(await, submit));
        MethodHandle giveUp = MethodHandles.dropArguments(NativeDestructors.skipping(), 0, Exception.class);
        return MethodHandles.catchException(step, Exception.class, giveUp);
    }

    /** Closes the gate and finalises, once however often it is run. */
    private static FutureTask<?> finalization() {
        return ProcessWide.get("python.finalization", () -> {
            MethodHandle closeGate = MethodHandles.insertArguments(
                    JdkHandles.method(Semaphore.class, "acquireUninterruptibly", void.class, int.class),
                    0,
                    GATE,
                    EVERYONE);
            MethodHandle finalize = MethodHandles.dropReturn(CApi.FINALIZE_EX.handle());
            finalize = MethodHandles.foldArguments(finalize, MethodHandles.dropReturn(CApi.GIL_ENSURE.handle()));
            finalize = MethodHandles.foldArguments(finalize, closeGate);
            return new FutureTask<>(JdkHandles.proxy(Runnable.class, finalize), true);
        });
    }
}
