package dev.hotbay.device.internal.transfer;

import dev.hotbay.device.CopyRange;
import dev.hotbay.device.internal.memory.BufferHandle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;

/** The ranges of a batched copy, checked, and joined where they follow each other at both ends. */
final class CopyRanges {
    private final List<CopyRange> ranges = new ArrayList<>();

    /** It throws for a range that is not within the buffers. */
    CopyRanges(BufferHandle source, BufferHandle target, List<CopyRange> given) {
        List<CopyRange> sorted = new ArrayList<>(given);
        sorted.sort(Comparator.comparingLong(CopyRange::targetOffset));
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
        long[] starts = ranges.stream().mapToLong(CopyRange::targetOffset).toArray();
        for (CopyRange range : ranges) {
            long start = range.sourceOffset() + distance;
            int found = Arrays.binarySearch(starts, start + range.bytes() - 1);
            int last = found >= 0 ? found : -found - 2;
            if (last >= 0 && starts[last] + ranges.get(last).bytes() > start) {
                throw new IllegalArgumentException(
                        "The source of " + range + " overlaps the target of " + ranges.get(last) + ".");
            }
        }
    }

    List<CopyShape> at(long source, long target) {
        return ranges.stream()
                .map(range ->
                        CopyShape.dense(source + range.sourceOffset(), target + range.targetOffset(), range.bytes()))
                .toList();
    }

    long bytes() {
        return ranges.stream().mapToLong(CopyRange::bytes).sum();
    }

    /** Offsets and lengths in turn. */
    long[] flattened(ToLongFunction<CopyRange> offset) {
        long[] flat = new long[2 * ranges.size()];
        for (int index = 0; index < ranges.size(); index++) {
            flat[2 * index] = offset.applyAsLong(ranges.get(index));
            flat[2 * index + 1] = ranges.get(index).bytes();
        }
        return flat;
    }

    private void add(CopyRange range) {
        CopyRange last = ranges.isEmpty() ? null : ranges.getLast();
        long gap = last == null ? 1 : range.targetOffset() - last.targetOffset() - last.bytes();
        if (gap < 0) {
            throw new IllegalArgumentException("The targets of " + last + " and " + range + " overlap.");
        }
        if (last != null && gap == 0 && last.sourceOffset() + last.bytes() == range.sourceOffset()) {
            ranges.set(
                    ranges.size() - 1,
                    new CopyRange(last.sourceOffset(), last.targetOffset(), last.bytes() + range.bytes()));
        } else {
            ranges.add(range);
        }
    }
}
