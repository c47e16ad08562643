package dev.hotbay.device.internal.transfer;

import dev.hotbay.device.CopyRange;
import dev.hotbay.device.internal.memory.BufferHandle;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** The ranges of a batched copy, checked, in their targets' order, and joined where they follow each other at both ends. */
final class CopyRanges {
    // Offsets and lengths in turn. Joining may leave empty ranges at the end.
    final long[] sources;
    final long[] targets;

    private int count;
    private long bytes;

    /** It throws for a range that is not within the buffers. */
    CopyRanges(BufferHandle source, BufferHandle target, List<CopyRange> given) {
        CopyRange[] sorted = given.toArray(new CopyRange[0]);
        Arrays.sort(sorted, Comparator.comparingLong(CopyRange::targetOffset));
        sources = new long[2 * sorted.length];
        targets = new long[2 * sorted.length];
        for (CopyRange range : sorted) {
            source.checkRange(range.sourceOffset(), range.bytes());
            target.checkRange(range.targetOffset(), range.bytes());
            if (range.bytes() > 0) {
                add(range);
            }
        }
    }

    /** Throws if a range is both read and written, where the source lies so many bytes above the target. */
    void checkSourcesApart(long distance) {
        long[] starts = new long[count];
        Arrays.setAll(starts, index -> targets[2 * index]);
        for (int index = 0; index < count; index++) {
            CopyRange range = get(index);
            long start = range.sourceOffset() + distance;
            int found = Arrays.binarySearch(starts, start + range.bytes() - 1);
            int last = found >= 0 ? found : -found - 2;
            if (last >= 0 && starts[last] + get(last).bytes() > start) {
                throw new IllegalArgumentException(
                        "The source of " + range + " overlaps the target of " + get(last) + ".");
            }
        }
    }

    /** A view of the copies between two addresses. */
    List<CopyShape> at(long source, long target) {
        return new AbstractList<>() {
            @Override
            public CopyShape get(int index) {
                return CopyShape.dense(
                        source + sources[2 * index], target + targets[2 * index], sources[2 * index + 1]);
            }

            @Override
            public int size() {
                return count;
            }
        };
    }

    long bytes() {
        return bytes;
    }

    private CopyRange get(int index) {
        return new CopyRange(sources[2 * index], targets[2 * index], sources[2 * index + 1]);
    }

    private void add(CopyRange range) {
        int last = 2 * (count - 1);
        long gap = count == 0 ? 1 : range.targetOffset() - targets[last] - targets[last + 1];
        if (gap < 0) {
            throw new IllegalArgumentException("The targets of " + get(count - 1) + " and " + range + " overlap.");
        }
        if (gap > 0 || sources[last] + sources[last + 1] != range.sourceOffset()) {
            last = 2 * count++;
            sources[last] = range.sourceOffset();
            targets[last] = range.targetOffset();
        }
        sources[last + 1] += range.bytes();
        targets[last + 1] += range.bytes();
        bytes += range.bytes();
    }
}
