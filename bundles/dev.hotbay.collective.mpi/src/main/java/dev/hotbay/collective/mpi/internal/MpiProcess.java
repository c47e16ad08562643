package dev.hotbay.collective.mpi.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.dlpack.internal.process.ExitOrder;
import dev.hotbay.dlpack.internal.process.JdkHandles;
import dev.hotbay.dlpack.internal.process.ProcessWide;
import dev.hotbay.shared.concurrent.Backoff;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** MPI starts once in a process and cannot start again, so its state outlives every revision of this bundle. */
final class MpiProcess {
    private static final Lock CALLS = ProcessWide.get("mpi.calls", ReentrantLock::new);
    private static final AtomicReference<@Nullable String> DISABLED =
            ProcessWide.get("mpi.disabled", AtomicReference::new);

    private static final Backoff BUSY = new Backoff(2_000, 2_000_000, 1_000_000);

    private MpiProcess() {}

    /**
     * Runs the initialisation, once in the process, on a thread that becomes MPI's main thread. If it returns true, that
     * thread stays until the exit, as the standard wants {@code MPI_Finalize} from the thread that initialised.
     */
    static CompletableFuture<Boolean> initializeOnce(Predicate<ExecutorService> initialization) {
        return ProcessWide.get("mpi.initialization", () -> {
            // The JDK's own pool and factory: an idle thread of PlatformThreads would keep this bundle loaded.
            ExecutorService mainThread = Executors.newSingleThreadExecutor(Thread.ofPlatform()
                    .name("hotbay-mpi-main")
                    .daemon()
                    .inheritInheritableThreadLocals(false)
                    .factory());
            return CompletableFuture.supplyAsync(
                    () -> {
                        Thread.currentThread().setContextClassLoader(null);
                        boolean initialized = initialization.test(mainThread);
                        if (!initialized) {
                            mainThread.shutdown();
                        }
                        return initialized;
                    },
                    mainThread);
        });
    }

    /** Takes the right to make one call, or throws if MPI is disabled. */
    @SuppressWarnings("LockNotBeforeTry")
    static void enter() {
        // A split that timed out may keep the lock for good, so this does not queue for it.
        for (long start = System.nanoTime(); !CALLS.tryLock(); ) {
            requireEnabled();
            BUSY.pause(System.nanoTime() - start);
        }
        if (DISABLED.get() != null) {
            CALLS.unlock();
            throw new CollectiveException(whyDisabled().orElseThrow());
        }
    }

    private static void requireEnabled() {
        if (DISABLED.get() != null) {
            throw new CollectiveException(whyDisabled().orElseThrow());
        }
    }

    static void leave() {
        CALLS.unlock();
    }

    /** Refuses all later calls. The reason completes the sentence "MPI is disabled, as". */
    static void disable(String reason) {
        DISABLED.compareAndSet(null, reason);
    }

    static Optional<String> whyDisabled() {
        return Optional.ofNullable(DISABLED.get())
                .map(reason -> "MPI is disabled, as " + reason + " Restart the job, or use another transport.");
    }

    /**
     * A launcher ends the whole job when a rank exits without finalising. That is wrong for a rank that has finished, and
     * right once MPI is disabled, when finalising could wait for ever. The step is made of JDK types, to hold no bundle.
     */
    static void finalizeAtExit(MethodHandle finalize, ExecutorService mainThread) {
        MethodHandle claim = MethodHandles.insertArguments(
                JdkHandles.method(AtomicReference.class, "compareAndSet", boolean.class, Object.class, Object.class),
                0,
                DISABLED,
                null,
                "the process is exiting.");
        MethodHandle lock = JdkHandles.method(Lock.class, "lock", void.class).bindTo(CALLS);
        MethodHandle unlock =
                JdkHandles.method(Lock.class, "unlock", void.class).bindTo(CALLS);
        MethodHandle awaitLastCall = MethodHandles.foldArguments(unlock, lock);
        MethodHandle submit = MethodHandles.insertArguments(
                JdkHandles.method(ExecutorService.class, "submit", Future.class, Runnable.class),
                0,
                mainThread,
                JdkHandles.proxy(Runnable.class, MethodHandles.dropReturn(finalize)));
        MethodHandle onMainThread =
                MethodHandles.filterReturnValue(submit, JdkHandles.method(Future.class, "get", Object.class));
        MethodHandle finish = MethodHandles.foldArguments(MethodHandles.dropReturn(onMainThread), awaitLastCall);
        ExitOrder.last(MethodHandles.guardWithTest(claim, finish, MethodHandles.empty(finish.type())));
    }
}
