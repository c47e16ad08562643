package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Trial.MIB;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps work pending on the device itself, as a long run of large uploads. Any driver can do those, and the bus makes
 * them slow even where the device's own memory is fast.
 *
 * <p>No length is long enough for every device and every busy host. So a check says whether its work was still pending
 * when that mattered, and {@link #lengthen} repeats it with more until it was.
 */
final class Backlog {
    static final int COPY_BYTES = 8 * MIB;
    /** More than the longest run of attempts takes. */
    static final int WITNESSES = 512;

    /** The longest stays below the thousand or so entries at which a vendor's queue blocks its caller. */
    private static final int[] LENGTHS = {8, 32, 128, 512};

    private static final int ROUNDS = 3;
    private static final Duration HEAD_START = Duration.ofMillis(2);

    private final Buffer source;
    private final Buffer target;
    private final Buffer ones;
    private final Buffer slots;
    private final MemorySegment slotBytes;
    private long nextSlot;

    /** Allocates all that it needs now, since an allocation may wait for the device. */
    Backlog(Trial trial, Device device) {
        source = trial.own(device.allocatePinned(COPY_BYTES));
        target = trial.own(device.allocate(COPY_BYTES));
        ones = trial.own(device.allocate(Witness.BYTES));
        ones.fill((byte) 1);
        slots = trial.own(device.allocatePinned(WITNESSES * Witness.BYTES));
        slotBytes = slots.segment().fill((byte) 0);
    }

    /** Gives work that wrongly does not wait ample time to run. */
    static void giveHeadStart() {
        LockSupport.parkNanos(HEAD_START.toNanos());
    }

    /** One try at a check. It throws if it sees a fault. */
    @FunctionalInterface
    interface Attempt {
        /** {@return whether a fault would have shown, as the backlog was still pending} */
        boolean run(int copies);
    }

    /** Repeats an attempt until it has been conclusive a few times, and skips the check if it never is. */
    static void lengthen(Attempt attempt) {
        if (!tryLengthening(attempt)) {
            throw neverPending();
        }
    }

    static Trial.Skipped neverPending() {
        return new Trial.Skipped("Even " + LENGTHS[LENGTHS.length - 1] + " copies of " + COPY_BYTES / MIB
                + " MiB did not stay pending beside other work, so a fault could not have shown.");
    }

    /** {@return whether any attempt was conclusive} */
    static boolean tryLengthening(Attempt attempt) {
        int conclusive = 0;
        for (int copies : LENGTHS) {
            while (conclusive < ROUNDS && attempt.run(copies)) {
                conclusive++;
            }
        }
        return conclusive > 0;
    }

    /** Queues the copies, and a witness of their end. */
    Witness queue(DeviceStream stream, int copies) {
        for (int i = 0; i < copies; i++) {
            stream.copy(source, target);
        }
        return witness(stream);
    }

    Witness witness(DeviceStream stream) {
        long offset = nextSlot++ * Witness.BYTES;
        try (Buffer slot = slots.slice(offset, Witness.BYTES)) {
            stream.copy(ones, slot);
        }
        return new Witness(slotBytes.asSlice(offset, Witness.BYTES));
    }
}
