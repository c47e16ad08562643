package dev.hotbay.storage.internal.transfer;

import dev.hotbay.storage.StorageFile.Extent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/** Checks and arithmetic on the ranges of a transfer. */
public final class Extents {
    private Extents() {}

    /** Checks that each lies in some file and in the memory, and joins those that follow each other in both. */
    public static List<Extent> checked(List<Extent> extents, long memoryBytes) {
        List<Extent> joined = new ArrayList<>(extents.size());
        for (Extent extent : extents) {
            checkInFile(extent.position(), extent.byteSize());
            Objects.checkFromIndexSize(extent.offset(), extent.byteSize(), memoryBytes);
            Extent last = joined.isEmpty() ? null : joined.getLast();
            if (last != null && endInFile(last) == extent.position() && endInMemory(last) == extent.offset()) {
                joined.set(
                        joined.size() - 1,
                        new Extent(last.position(), last.offset(), last.byteSize() + extent.byteSize()));
            } else if (extent.byteSize() > 0) {
                joined.add(extent);
            }
        }
        return joined;
    }

    public static void checkInFile(long position, long byteSize) {
        if (position < 0 || byteSize < 0 || position > Long.MAX_VALUE - byteSize) {
            throw new IndexOutOfBoundsException("No file has " + byteSize + " bytes at position " + position + ".");
        }
    }

    public static void checkApartInFile(List<Extent> extents) {
        long end = 0;
        for (Extent extent : extents.stream()
                .sorted(Comparator.comparingLong(Extent::position))
                .toList()) {
            if (extent.position() < end) {
                throw new IllegalArgumentException("Two ranges of a write both cover byte " + extent.position()
                        + " of the file, and they are written in any order. Give each byte one source.");
            }
            end = endInFile(extent);
        }
    }

    /** The parts of memory that they cover, in order and with neighbours joined. The positions mean nothing. */
    public static List<Extent> coveredInMemory(List<Extent> extents) {
        List<Extent> covered = new ArrayList<>();
        for (Extent extent : extents.stream()
                .sorted(Comparator.comparingLong(Extent::offset))
                .toList()) {
            if (covered.isEmpty() || endInMemory(covered.getLast()) < extent.offset()) {
                covered.add(extent);
            } else {
                Extent last = covered.removeLast();
                long end = Math.max(endInMemory(last), endInMemory(extent));
                covered.add(new Extent(0, last.offset(), end - last.offset()));
            }
        }
        return covered;
    }

    public static long byteSize(List<Extent> extents) {
        long sum = 0;
        for (Extent extent : extents) {
            sum = Math.addExact(sum, extent.byteSize());
        }
        return sum;
    }

    public static long endInFile(Extent extent) {
        return extent.position() + extent.byteSize();
    }

    public static long endInMemory(Extent extent) {
        return extent.offset() + extent.byteSize();
    }
}
