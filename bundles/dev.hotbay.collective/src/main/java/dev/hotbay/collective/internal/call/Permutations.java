package dev.hotbay.collective.internal.call;

import dev.hotbay.dlpack.Layout;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Layouts that cover one range of memory exactly, in any order of axes: PyTorch's "non-overlapping and dense". */
final class Permutations {
    private Permutations() {}

    static boolean isDense(Layout layout) {
        long expected = 1;
        for (Axis axis :
                axes(layout).sorted(Comparator.comparingLong(Axis::stride)).toList()) {
            if (axis.stride() != expected) {
                return false;
            }
            expected *= axis.size();
        }
        return true;
    }

    /** Whether two dense layouts of equal counts keep corresponding elements at the same offsets. */
    static boolean areAlike(Layout one, Layout other) {
        return (one.isContiguous() && other.isContiguous())
                || axes(one).toList().equals(axes(other).toList());
    }

    /** Equal for permuted layouts that are alike. */
    static UUID digest(Layout layout) {
        String text =
                axes(layout).map(axis -> axis.size() + ":" + axis.stride()).collect(Collectors.joining(" "));
        return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8));
    }

    /** Leaves out the axes of size 1, whose strides mean nothing. */
    private static Stream<Axis> axes(Layout layout) {
        return IntStream.range(0, layout.rank())
                .filter(axis -> layout.size(axis) != 1)
                .mapToObj(axis -> new Axis(layout.size(axis), layout.stride(axis)));
    }

    private record Axis(long size, long stride) {}
}
