package dev.hotbay.collective.mpi.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.concurrent.PlatformThreads;
import dev.hotbay.shared.transport.PollingWait;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.stream.Stream;

/** The calls of a loaded MPI. They are made one at a time, and none waits for another rank, but for starting and splitting. */
final class Mpi {
    private final long libraryHandle;
    private final MpiAbi abi;
    private final List<NativeFunction> functions;
    private final long[] objects;
    private final String version;

    Mpi(NativeLibrary library) {
        libraryHandle = library.handle();
        abi = MpiAbi.of(library);
        functions = Stream.of(MpiFunction.values())
                .map(function -> library.function(function.declaration(abi)))
                .toList();
        objects = Arrays.stream(MpiObject.values())
                .mapToLong(object -> abi.valueOf(object, library))
                .toArray();
        String text;
        try (Scratch out = Scratch.take(MpiAbi.VERSION_STRING_BYTES + Integer.BYTES)) {
            function(MpiFunction.GET_LIBRARY_VERSION).call(out.address() + Integer.BYTES, out.address());
            text = NativeMemory.string(out.address() + Integer.BYTES);
        }
        version = text.split("[,\n]", 2)[0]
                .replace("Version:", "")
                .replaceAll("\\s+", " ")
                .strip();
        // Any other library would take MPICH's integers for addresses.
        if (abi == MpiAbi.MPICH && Stream.of("MPICH", "MVAPICH", "Intel(R) MPI").noneMatch(text::contains)) {
            throw new UnavailableException(
                    library + " is " + version
                            + ", which has the interface of neither Open MPI nor MPICH. Set collective.mpi.library to one that has.");
        }
    }

    String version() {
        return version;
    }

    long libraryHandle() {
        return libraryHandle;
    }

    MpiAbi abi() {
        return abi;
    }

    @SuppressWarnings("EnumOrdinal")
    long get(MpiObject object) {
        return objects[object.ordinal()];
    }

    /** Initialises MPI, unless that has been done in this process. It waits for all ranks. */
    void start(Duration timeout) {
        PollingWait.resultOf(MpiFunction.INIT_THREAD, timeout, MpiProcess.initializeOnce(this::initialize));
        if (ask(MpiFunction.FINALIZED) != 0) {
            MpiProcess.disable("something else in this process has finalised it.");
        } else if (ask(MpiFunction.QUERY_THREAD) < MpiAbi.MPI_THREAD_SERIALIZED) {
            MpiProcess.disable("it was initialised for one thread only, and needs MPI_THREAD_SERIALIZED or more.");
        }
    }

    /** Whether other calls can be made during a split. */
    boolean allowsConcurrentCalls() {
        return ask(MpiFunction.QUERY_THREAD) == MpiAbi.MPI_THREAD_MULTIPLE;
    }

    /**
     * MPI splits only by blocking, so that is left to a thread of its own, and a caller that gives up disables MPI.
     *
     * @param check runs between polls, and throws to give up
     */
    long split(long communicator, int color, int key, Duration timeout, Runnable check) {
        CompletableFuture<Long> group = CompletableFuture.supplyAsync(
                () -> splitOnThisThread(communicator, color, key),
                task -> PlatformThreads.start("hotbay-mpi-split", task));
        try {
            return PollingWait.resultOf(MpiFunction.COMM_SPLIT, timeout, group, check);
        } catch (RuntimeException failure) {
            if (!group.isDone()) {
                MpiProcess.disable("it cannot cancel a call that failed: " + failure.getMessage());
            }
            throw failure;
        }
    }

    /** Makes a call, and throws if it fails or MPI is disabled. */
    void call(MpiFunction function, long... arguments) {
        MpiProcess.enter();
        try {
            check(function, (int) function(function).call(arguments));
        } finally {
            MpiProcess.leave();
        }
    }

    /** Makes a call whose last parameter receives an {@code int}, and returns that. */
    int ask(MpiFunction function, long... arguments) {
        try (Scratch out = Scratch.take(Integer.BYTES)) {
            call(function, with(arguments, out.address()));
            return out.getInt(0);
        }
    }

    /** Drives MPI's work for a moment, and says whether the request has finished. */
    boolean test(long request, long status) {
        try (Scratch finished = Scratch.take(Integer.BYTES)) {
            call(MpiFunction.TEST, request, finished.address(), status);
            return finished.getInt(0) != 0;
        }
    }

    static long[] with(long[] arguments, long last) {
        long[] all = Arrays.copyOf(arguments, arguments.length + 1);
        all[arguments.length] = last;
        return all;
    }

    private long splitOnThisThread(long communicator, int color, int key) {
        try (Scratch group = Scratch.take(Long.BYTES)) {
            long[] arguments = {communicator, color, key, group.address()};
            if (allowsConcurrentCalls()) {
                // Without the lock, as another rank may need a call of another thread here before it gets to this one.
                check(MpiFunction.COMM_SPLIT, (int)
                        function(MpiFunction.COMM_SPLIT).call(arguments));
            } else {
                call(MpiFunction.COMM_SPLIT, arguments);
            }
            return abi.readHandle(group.address());
        }
    }

    /** Runs on MPI's main thread, and returns whether it was Hotbay that initialised MPI, and so has to finalise it. */
    private boolean initialize(ExecutorService mainThread) {
        if (ask(MpiFunction.INITIALIZED) != 0) {
            return false;
        }
        try (Scratch provided = Scratch.take(Integer.BYTES)) {
            // This one blocks, so it must not hold the lock, which the exit needs.
            int code =
                    (int) function(MpiFunction.INIT_THREAD).call(0, 0, MpiAbi.MPI_THREAD_MULTIPLE, provided.address());
            check(MpiFunction.INIT_THREAD, code);
        }
        MpiProcess.finalizeAtExit(function(MpiFunction.FINALIZE).handle(), mainThread);
        call(MpiFunction.COMM_SET_ERRHANDLER, get(MpiObject.COMM_WORLD), get(MpiObject.ERRORS_RETURN));
        return true;
    }

    @SuppressWarnings("EnumOrdinal")
    private NativeFunction function(MpiFunction function) {
        return functions.get(function.ordinal());
    }

    private void check(MpiFunction function, int code) {
        if (code == MpiAbi.MPI_SUCCESS) {
            return;
        }
        try (Scratch out = Scratch.take(MpiAbi.ERROR_STRING_BYTES + Integer.BYTES)) {
            function(MpiFunction.ERROR_STRING).call(code, out.address() + Integer.BYTES, out.address());
            String name = NativeMemory.string(out.address() + Integer.BYTES)
                    .replaceAll("\\s+", " ")
                    .strip();
            throw new CollectiveException(
                    function + " failed with code " + code + " (" + name
                            + "). Check that every rank is alive and that sends and receives agree in size.",
                    code);
        }
    }
}
