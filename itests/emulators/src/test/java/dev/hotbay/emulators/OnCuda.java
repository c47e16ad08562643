package dev.hotbay.emulators;

import static dev.hotbay.emulators.Library.OUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayDeque;
import java.util.Deque;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test a current context and a stream, and checks that it leaves nothing alive. */
abstract class OnCuda {
    static final Emulator EMULATOR = Emulator.CUDA;
    static final int RELAXED = 2;

    private final Deque<Runnable> cleanUps = new ArrayDeque<>();

    Library cuda;
    long stream;

    @BeforeEach
    void enter() {
        assumeTrue(EMULATOR.isAvailable() || "true".equals(System.getenv("CI")), "The CUDA headers are missing.");
        EMULATOR.reset();
        cuda = new Library(EMULATOR.driverLibrary());
        cuda.ok("cuInit", 0);
        use(0);
        stream = newStream();
    }

    @AfterEach
    void leave() {
        if (cuda != null) {
            EMULATOR.reset();
            cleanUps.forEach(Runnable::run);
            assertThat(EMULATOR.live()).isEmpty();
        }
    }

    void later(Runnable cleanUp) {
        cleanUps.push(cleanUp);
    }

    void use(int device) {
        cuda.ok("cuCtxPushCurrent_v2", cuda.get("cuDevicePrimaryCtxRetain", OUT, device));
        later(() -> {
            cuda.ok("cuCtxPopCurrent_v2", 0);
            cuda.ok("cuDevicePrimaryCtxRelease_v2", device);
        });
    }

    long newStream() {
        return owned(cuda.get("cuStreamCreate", OUT, 1), "cuStreamDestroy_v2");
    }

    long newEvent() {
        return owned(cuda.get("cuEventCreate", OUT, 0), "cuEventDestroy_v2");
    }

    long allocate(long bytes) {
        return owned(cuda.get("cuMemAlloc_v2", OUT, bytes), "cuMemFree_v2");
    }

    /** Ends the capture on a stream, and gives an executable graph that the caller destroys. */
    long instantiate(long captured) {
        long graph = cuda.get("cuStreamEndCapture", captured, OUT);
        long executable = cuda.get("cuGraphInstantiateWithFlags", OUT, graph, 0);
        cuda.ok("cuGraphDestroy", graph);
        return executable;
    }

    private long owned(long handle, String release) {
        later(() -> cuda.ok(release, handle));
        return handle;
    }
}
