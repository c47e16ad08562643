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
 * </pre>
 */
final class SegmentLayout {
    static final int MAX_RANKS = 256;
    /** Two cache lines, as processors fetch them in pairs. */
    static final int LINE = 128;

    static final int STATUS_BYTES = 1024 - 2 * LINE;

    private static final int HEAD = 2 * LINE + STATUS_BYTES;
    private static final int PAGE = 4096;

    /** One step is the faster way to reduce while a rank reads no more than this from the others' mailboxes. */
    private static final int ONE_STEP_BYTES = 32 << 10;

    private static final VarHandle WORD = JAVA_LONG.varHandle();

    final int ranks;
    final int slotBytes;
    final int mailboxBytes;
    final int ringBytes;
    private final long base;
    private final long slots;
    private final long mailboxes;
    private final long pairs;

    SegmentLayout(long base, int ranks) {
        this.ranks = ranks;
        this.slotBytes = Math.clamp(Integer.highestOneBit((4 << 20) / ranks), 32 << 10, 128 << 10);
        this.mailboxBytes = ONE_STEP_BYTES / Math.max(1, ranks - 1) & -LINE;
        this.ringBytes = Math.clamp(Integer.highestOneBit((2 << 20) / (ranks * ranks)), 256, 128 << 10);
        this.base = base;
        this.slots = base + (long) Math.ceilDiv(ranks * HEAD, PAGE) * PAGE;
        this.mailboxes = slots + 2L * ranks * slotBytes;
        this.pairs = mailboxes + 2L * ranks * mailboxBytes;
    }

    static long bytesFor(int ranks) {
        return new SegmentLayout(0, ranks).pair(ranks, 0);
    }

    /** A rank's share of a slot, in whole cache lines. */
    int pieceBytes() {
        return slotBytes / ranks & -64;
    }

    long line(int rank, int step) {
        return base + (long) rank * HEAD + (long) (step & 1) * LINE;
    }

    long status(int rank) {
        return line(rank, 0) + 2 * LINE;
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
