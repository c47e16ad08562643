package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.dlpack.Layout;
import org.jspecify.annotations.Nullable;

/** What a piece of queued work does to some memory that it names. */
public final class Access implements Leasable {
    /** A tensor with more runs counts as its whole span. */
    private static final int MOST_EXACT_RUNS = 4096;

    /** How the work depends on the bytes, and they on it. */
    public enum Mode {
        READ,
        /** It writes every byte, and reads none. */
        OVERWRITE,
        /** It may read and write any byte. */
        UPDATE
    }

    private final MemoryHandle memory;
    private final Mode mode;

    /** Offsets and lengths in turn, or null for all of the memory. */
    private final long @Nullable [] ranges;

    public Access(MemoryHandle memory, Mode mode, long @Nullable [] ranges) {
        this.memory = memory;
        this.mode = mode;
        this.ranges = ranges;
    }

    public static Access reading(MemoryHandle memory) {
        return new Access(memory, Mode.READ, null);
    }

    public static Access overwriting(MemoryHandle memory) {
        return new Access(memory, Mode.OVERWRITE, null);
    }

    /** What a callback is taken to do to memory that it names plainly. */
    public static Access unspecified(MemoryHandle memory) {
        return new Access(memory, memory.isDeclaredReadOnly() ? Mode.READ : Mode.UPDATE, null);
    }

    public MemoryHandle memory() {
        return memory;
    }

    public Allocation allocation() {
        return memory.allocation();
    }

    public Mode mode() {
        return mode;
    }

    @Override
    public Lease lease() {
        return memory.leaseInStreamOrder();
    }

    /** Fixes the memory's address for this use, in a capture or outside one. */
    public void place(@Nullable Object capture) {
        Allocation allocation = memory.allocation();
        allocation.place(
                capture,
                mode == Mode.OVERWRITE
                        && ranges == null
                        && memory.isContiguous()
                        && memory.byteSize() == allocation.bytes());
    }

    /** Whether {@link #forEachRange} gives no byte that the work leaves alone. */
    public boolean isExact() {
        Layout layout = memory.typedLayout();
        return layout == null
                || layout.isContiguous()
                || (layout.dataType().bits() % Byte.SIZE == 0 && Runs.count(layout) <= MOST_EXACT_RUNS);
    }

    /** Visits ranges of addresses that cover every byte that the work may touch. */
    public void forEachRange(Runs.Visitor visitor) {
        long address = memory.firstByte();
        Layout layout = memory.typedLayout();
        if (ranges != null) {
            for (int index = 0; index < ranges.length; index += 2) {
                visitor.visit(address + ranges[index], ranges[index + 1]);
            }
        } else if (layout == null || layout.isContiguous() || !isExact()) {
            visitor.visit(memory.lowestAddress(), memory.span());
        } else {
            Runs.forEach(layout, address, visitor);
        }
    }
}
