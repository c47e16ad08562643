package dev.hotbay.collective.shm.internal;

import static dev.hotbay.ffm.NativeMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * The layout of the segment that a communicator's ranks share. Every word has one writer at a time.
 *
 * <pre>
 * for each rank          two cache lines, double-buffered, and its status
 * for each rank          two slots for large messages, double-buffered
 * for each rank          two mailboxes for small ones, which pass from rank to rank
 * for each ordered pair  the sender's line, the receiver's line, and a ring buffer
 * for each rank          sixteen cache lines, used in rotation in place of the first two
 * </pre>
 *
 * <p>Release 1.0.0 does not know the last part, so a communicator has it only if no rank is of that release.
 */
final class SegmentLayout {
    static final int MAX_RANKS = 256;
    /** Two cache lines, as processors fetch them in pairs. */
    static final int LINE = 128;

    static final int STATUS_BYTES = 1024 - 2 * LINE;

    private static final int HEAD = 2 * LINE + STATUS_BYTES;
    private static final int PAGE = 4096;

    /** Rotating lines lie far apart and out of order, or a peer's prefetcher would take one before it is written. */
    private static final int ROTATING_LINES = 16;

    private static final int ROTATION_STRIDE = 4 * LINE;
    private static final int ROTATION_SKIP = 7;
    private static final int ROTATION_BYTES = ROTATING_LINES * ROTATION_STRIDE;

    /** One step is the faster way to reduce while a rank reads no more than this from the others' mailboxes. */
    private static final int ONE_STEP_BYTES = 32 << 10;

    private static final VarHandle WORD = JAVA_LONG.varHandle();

    final int ranks;
    final boolean rotates;
    final int slotBytes;
    final int mailboxBytes;
    final int ringBytes;
    private final long base;
    private final long slots;
    private final long mailboxes;
    private final long pairs;
    private final long rotations;

    SegmentLayout(long base, int ranks, boolean rotates) {
        this.rotates = rotates;
        this.ranks = ranks;
        this.slotBytes = Math.clamp(Integer.highestOneBit((4 << 20) / ranks), 32 << 10, 128 << 10);
        this.mailboxBytes = ONE_STEP_BYTES / Math.max(1, ranks - 1) & -LINE;
        this.ringBytes = Math.clamp(Integer.highestOneBit((2 << 20) / (ranks * ranks)), 256, 128 << 10);
        this.base = base;
        this.slots = base + (long) Math.ceilDiv(ranks * HEAD, PAGE) * PAGE;
        this.mailboxes = slots + 2L * ranks * slotBytes;
        this.pairs = mailboxes + 2L * ranks * mailboxBytes;
        this.rotations = pairs + (long) ranks * ranks * (2L * LINE + ringBytes);
    }

    static long bytesFor(int ranks, boolean rotates) {
        return new SegmentLayout(0, ranks, rotates).rotations + (rotates ? (long) ranks * ROTATION_BYTES : 0);
    }

    /** A rank's share of a slot, in whole cache lines. */
    int pieceBytes() {
        return slotBytes / ranks & -64;
    }

    long line(int rank, int step) {
        if (!rotates) {
            return base + (long) rank * HEAD + (long) (step & 1) * LINE;
        }
        int index = (step * ROTATION_SKIP) & (ROTATING_LINES - 1);
        return rotations + (long) rank * ROTATION_BYTES + (long) index * ROTATION_STRIDE;
    }

    long status(int rank) {
        return base + (long) rank * HEAD + 2 * LINE;
    }

    long slot(int rank, int step) {
        return slots + (2L * rank + (step & 1)) * slotBytes;
    }

    /** Mailboxes move on by one rank each time, so that a rank writes where it last read, which is in its own cache. */
    long mailbox(int rank, int step) {
        return mailboxes + (2L * Math.floorMod(rank + (step >> 1), ranks) + (step & 1)) * mailboxBytes;
    }

    long pair(int sender, int receiver) {
        return pairs + ((long) sender * ranks + receiver) * (2L * LINE + ringBytes);
    }

    static long get(long address) {
        return ALL.get(JAVA_LONG, address);
    }

    static void set(long address, long value) {
        ALL.set(JAVA_LONG, address, value);
    }

    /** Reads a word, and with it all that its writer wrote before {@link #release}. */
    static long acquire(long address) {
        return (long) WORD.getAcquire(ALL, address);
    }

    static void release(long address, long value) {
        WORD.setRelease(ALL, address, value);
    }

    static void copy(long source, long target, long bytes) {
        if (source != target) {
            MemorySegment.copy(ALL, source, ALL, target, bytes);
        }
    }
}
