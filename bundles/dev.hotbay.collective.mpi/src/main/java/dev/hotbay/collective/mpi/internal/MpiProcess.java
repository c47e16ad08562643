package dev.hotbay.collective.mpi.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.dlpack.internal.process.ExitOrder;
import dev.hotbay.dlpack.internal.process.JdkHandles;
import dev.hotbay.dlpack.internal.process.ProcessWide;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** MPI starts once in a process and cannot start again, so its state outlives every revision of this bundle. */
final class MpiProcess {
    private static final Lock CALLS = ProcessWide.get("mpi.calls", ReentrantLock::new);
    private static final AtomicReference<@Nullable String> DISABLED =
            ProcessWide.get("mpi.disabled", AtomicReference::new);

    private MpiProcess() {}

    static <T> CompletableFuture<T> once(Supplier<CompletableFuture<T>> initialization) {
        return ProcessWide.get("mpi.initialization", initialization);
    }

    /** Takes the right to make one call, or throws if MPI is disabled. */
    @SuppressWarnings("LockNotBeforeTry")
    static void enter() {
        CALLS.lock();
        if (DISABLED.get() != null) {
            CALLS.unlock();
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
    static void finalizeAtExit(MethodHandle finalize) {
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
        MethodHandle finish = MethodHandles.foldArguments(MethodHandles.dropReturn(finalize), awaitLastCall);
        ExitOrder.last(MethodHandles.guardWithTest(claim, finish, MethodHandles.empty(finish.type())));
    }
}
