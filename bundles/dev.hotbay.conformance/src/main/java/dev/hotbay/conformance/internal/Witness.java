package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Trial.PATIENCE;

import dev.hotbay.shared.concurrent.Backoff;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;

/**
 * Pinned bytes that start as zeros, and that a queued download overwrites. They tell the host how far a stream has
 * really come, without trusting any answer of the driver's.
 */
record Witness(MemorySegment slot) {
    static final int BYTES = 64;

    private static final VarHandle BYTE = ValueLayout.JAVA_BYTE.varHandle();

    boolean hasArrived() {
        return (byte) BYTE.getVolatile(slot, 0L) != 0;
    }

    boolean isPending() {
        return !hasArrived();
    }

    void await() {
        await(() -> {});
    }

    /** Waits, and runs something before each look. */
    void await(Runnable poll) {
        boolean arrived = Backoff.SLEEPING.until(
                () -> {
                    poll.run();
                    return hasArrived();
                },
                PATIENCE);
        expect(arrived, "A queued download had not reached pinned memory after " + PATIENCE.toSeconds() + " s.");
    }
}
