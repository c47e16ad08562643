package dev.hotbay.device.internal.transfer;

import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.memory.MemoryHandle;
import org.jspecify.annotations.Nullable;

/** Refuses copies and fills that cannot be meant. */
final class CopyChecks {
    /** A target whose elements overlap is written at most this much, or once over. */
    private static final long MOST_REWRITTEN_BYTES = 64L << 20;

    private CopyChecks() {}

    static void check(MemoryHandle source, MemoryHandle target) {
        source.checkOpen();
        target.checkOpen();
        target.checkWritable();
        target.checkSize(source.byteSize());
        checkRewrites(target, target.byteSize());
        if (source.isContiguous() && target.isContiguous() && mayOverlap(source, target)) {
            throw new IllegalArgumentException("The source and target of a copy overlap: " + source + ".");
        }
    }

    /** A few real bytes can stand for terabytes of elements, and writing those would never end. */
    static void checkRewrites(MemoryHandle target, long bytesToWrite) {
        if (bytesToWrite > Math.max(MOST_REWRITTEN_BYTES, target.span())) {
            throw new IllegalArgumentException("Cannot write to a " + target + ": its elements overlap in "
                    + target.span() + " bytes. Write to the memory that it views.");
        }
    }

    /** Whether their spans meet. Strided tensors may still interleave without sharing a byte. */
    static boolean mayOverlap(MemoryHandle one, MemoryHandle other) {
        return deviceOf(one) == deviceOf(other) && meets(one, other.lowestAddress(), other.span());
    }

    static boolean meets(MemoryHandle memory, long start, long bytes) {
        return bytes > 0 && memory.lowestAddress() < start + bytes && start < memory.lowestAddress() + memory.span();
    }

    /** Null for memory on the host. */
    static @Nullable VendorContext deviceOf(MemoryHandle memory) {
        return memory.kind() == MemoryKind.DEVICE ? memory.allocation().context() : null;
    }
}
