package dev.hotbay.model.internal.session;

import dev.hotbay.core.Lease;
import dev.hotbay.device.DeviceStream;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/** The stream of a session on an accelerator. Its runs take turns, as their kernels would anyway. */
final class SessionStream implements AutoCloseable {
    private final SessionMemory memory;
    private final DeviceStream stream;
    private final Lease vendorStream;

    SessionStream(Placement placement, SessionMemory memory) {
        this.memory = memory;
        stream = placement.compute().newStream();
        vendorStream = stream.lease();
    }

    long handle() {
        return stream.handle();
    }

    /** Lets the engine queue work, waits for that even if the engine throws, and then reads the result. */
    synchronized <T> T run(Runnable work, Supplier<T> result) {
        AtomicReference<RuntimeException> failure = new AtomicReference<>();
        try {
            stream.enqueueForeign(List.of(), _ -> {
                        try {
                            work.run();
                        } catch (RuntimeException e) {
                            failure.set(e);
                        }
                    })
                    .stage()
                    .toCompletableFuture()
                    .join(); // Not interruptible: the kernels use the caller's tensors.
            RuntimeException thrown = failure.get();
            if (thrown != null) {
                throw thrown;
            }
            return result.get();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        } finally {
            memory.releaseInFlight();
        }
    }

    @Override
    public void close() {
        vendorStream.close();
        stream.close();
    }
}
