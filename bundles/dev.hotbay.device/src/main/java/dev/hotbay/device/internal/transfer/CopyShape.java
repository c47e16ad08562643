package dev.hotbay.device.internal.transfer;

import dev.hotbay.device.internal.memory.MemoryHandle;
import dev.hotbay.device.internal.memory.Runs;
import dev.hotbay.dlpack.Layout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A strided copy as nested loops around one run of bytes. A fill is one whose two ends are the same.
 *
 * @param source where the first run is from
 * @param target where it is to
 * @param width the length of each run
 * @param axes outermost first
 */
record CopyShape(long source, long target, long width, List<Axis> axes) {
    /** Takes where one run is from and to. */
    interface Visitor {
        void visit(long source, long target);
    }

    static CopyShape dense(long source, long target, long bytes) {
        return new CopyShape(source, target, bytes, List.of());
    }

    /** All of some memory, in row-major order, to dense bytes at an address or offset. */
    static CopyShape gather(MemoryHandle memory, long dense) {
        Layout layout = memory.typedLayout();
        return layout == null
                ? dense(memory.firstByte(), dense, memory.byteSize())
                : gather(layout, memory.firstByte(), dense);
    }

    /** The same for elements of which the first is at an address. */
    static CopyShape gather(Layout layout, long first, long dense) {
        if (layout.isContiguous()) {
            return dense(first, dense, layout.byteSize());
        }
        List<Axis> axes = new ArrayList<>();
        for (int axis = 0, outer = Runs.outerAxes(layout); axis < outer; axis++) {
            if (layout.size(axis) > 1) {
                axes.add(new Axis(layout.size(axis), Runs.byteOffset(layout, layout.stride(axis)), 0));
            }
        }
        return new CopyShape(first, 0, Runs.length(layout), axes).toDense(dense).merged();
    }

    /** Dense bytes at an address or offset to all of some memory, in row-major order. */
    static CopyShape scatter(long dense, MemoryHandle memory) {
        return gather(memory, dense).swapped();
    }

    /** Null if no loops serve both, as when rows of 2 are copied to rows of 3. */
    static @Nullable CopyShape between(MemoryHandle source, MemoryHandle target) {
        CopyShape from = gather(source, 0);
        CopyShape to = gather(target, 0);
        if (from.axes.isEmpty() && to.axes.isEmpty()) {
            return dense(from.source, to.source, from.width);
        }
        ArrayDeque<Axis> left = from.innermostFirst();
        ArrayDeque<Axis> right = to.innermostFirst();
        List<Axis> common = new ArrayList<>();
        while (!left.isEmpty() && !right.isEmpty()) {
            long size = Math.min(left.getFirst().size(), right.getFirst().size());
            if (left.getFirst().size() % size != 0 || right.getFirst().size() % size != 0) {
                return null;
            }
            common.add(new Axis(size, takeSteps(left, size), takeSteps(right, size)));
        }
        long width = common.removeFirst().size();
        return new CopyShape(from.source, to.source, width, List.copyOf(common.reversed()));
    }

    long runs() {
        long runs = 1;
        for (Axis axis : axes) {
            runs *= axis.size();
        }
        return runs;
    }

    long bytes() {
        return width * runs();
    }

    long lowestSource() {
        long lowest = source;
        for (Axis axis : axes) {
            lowest += Math.min(0, (axis.size() - 1) * axis.sourceStride());
        }
        return lowest;
    }

    /** The source's length with its gaps. */
    long sourceSpan() {
        long span = width;
        for (Axis axis : axes) {
            span += (axis.size() - 1) * Math.abs(axis.sourceStride());
        }
        return span;
    }

    /** Whether some byte of the target may be written twice, so that the order of the runs matters. */
    boolean mayRewrite() {
        long span = width;
        for (Axis axis : sortedBy(axes, Axis::targetStride).reversed()) {
            if (Math.abs(axis.targetStride()) < span) {
                return true;
            }
            span += (axis.size() - 1) * Math.abs(axis.targetStride());
        }
        return false;
    }

    /** The same result with as few runs as can be, which go up through the target. */
    CopyShape inTargetOrder() {
        CopyShape once = withoutRepeats();
        return once.axes.isEmpty() || once.mayRewrite()
                ? once
                : once.swapped().upThroughSource().swapped();
    }

    /** The same, going up through the source. */
    CopyShape inSourceOrder() {
        CopyShape once = withoutRepeats();
        return once.axes.isEmpty() || once.mayRewrite() ? once : once.upThroughSource();
    }

    /** From the same source, run after run, to dense bytes. */
    CopyShape toDense(long dense) {
        List<Axis> packed = new ArrayList<>();
        long stride = width;
        for (Axis axis : axes.reversed()) {
            packed.addFirst(new Axis(axis.size(), axis.sourceStride(), stride));
            stride *= axis.size();
        }
        return new CopyShape(source, dense, width, packed);
    }

    /** From dense bytes, run after run, to the same target. */
    CopyShape fromDense(long dense) {
        return swapped().toDense(dense).swapped();
    }

    CopyShape withSource(long start) {
        return new CopyShape(start, target, width, axes);
    }

    /** Its target alone, at both ends. */
    CopyShape asFill() {
        return new CopyShape(
                target,
                target,
                width,
                axes.stream()
                        .map(axis -> new Axis(axis.size(), axis.targetStride(), axis.targetStride()))
                        .toList());
    }

    /** Without one of its loops. */
    CopyShape without(int axis) {
        List<Axis> rest = new ArrayList<>(axes);
        rest.remove(axis);
        return new CopyShape(source, target, width, rest);
    }

    /** Halves it until the parts are small enough, and visits those in order. */
    void forEachTile(Predicate<CopyShape> smallEnough, Consumer<CopyShape> visitor) {
        if (smallEnough.test(this)) {
            visitor.accept(this);
        } else if (axes.isEmpty()) {
            long half = Long.highestOneBit(width - 1);
            dense(source, target, half).forEachTile(smallEnough, visitor);
            dense(source + half, target + half, width - half).forEachTile(smallEnough, visitor);
        } else {
            long size = axes.getFirst().size();
            steps(0, size / 2).forEachTile(smallEnough, visitor);
            steps(size / 2, size).forEachTile(smallEnough, visitor);
        }
    }

    void forEachRun(Visitor visitor) {
        visit(0, source, target, visitor);
    }

    /** Runs it on this thread. The ends are offsets into the two segments. */
    void copy(MemorySegment from, MemorySegment to) {
        // One element at a time is the usual case of a transposition, and a call to copy costs several times as much.
        if (width == Integer.BYTES) {
            ValueLayout.OfInt element = ValueLayout.JAVA_INT_UNALIGNED;
            forEachRun((source, target) -> to.set(element, target, from.get(element, source)));
        } else {
            forEachRun((source, target) -> MemorySegment.copy(from, source, to, target, width));
        }
    }

    /** Joins loops that are one loop at both ends. */
    CopyShape merged() {
        List<Axis> joined = new ArrayList<>();
        long run = width;
        for (Axis axis : axes.reversed()) {
            Axis inner = joined.isEmpty() ? new Axis(run, 1, 1) : joined.getFirst();
            if (axis.sourceStride() != inner.size() * inner.sourceStride()
                    || axis.targetStride() != inner.size() * inner.targetStride()) {
                joined.addFirst(axis);
            } else if (joined.isEmpty()) {
                run *= axis.size();
            } else {
                joined.set(0, new Axis(inner.size() * axis.size(), inner.sourceStride(), inner.targetStride()));
            }
        }
        return new CopyShape(source, target, run, joined);
    }

    CopyShape swapped() {
        return new CopyShape(
                target, source, width, axes.stream().map(Axis::swapped).toList());
    }

    /** A loop that does not move in the target leaves only what its last step wrote. */
    private CopyShape withoutRepeats() {
        long from = source;
        List<Axis> moving = new ArrayList<>();
        for (Axis axis : axes) {
            if (axis.targetStride() == 0) {
                from += (axis.size() - 1) * axis.sourceStride();
            } else {
                moving.add(axis);
            }
        }
        return new CopyShape(from, target, width, moving);
    }

    private CopyShape upThroughSource() {
        long from = source;
        long to = target;
        List<Axis> rising = new ArrayList<>();
        for (Axis axis : axes) {
            if (axis.sourceStride() < 0) {
                from += (axis.size() - 1) * axis.sourceStride();
                to += (axis.size() - 1) * axis.targetStride();
                rising.add(new Axis(axis.size(), -axis.sourceStride(), -axis.targetStride()));
            } else {
                rising.add(axis);
            }
        }
        return new CopyShape(from, to, width, sortedBy(rising, Axis::sourceStride)).merged();
    }

    private CopyShape steps(long from, long to) {
        Axis outer = axes.getFirst();
        List<Axis> part = new ArrayList<>(axes.subList(1, axes.size()));
        if (to - from > 1) {
            part.addFirst(new Axis(to - from, outer.sourceStride(), outer.targetStride()));
        }
        return new CopyShape(source + from * outer.sourceStride(), target + from * outer.targetStride(), width, part);
    }

    private void visit(int depth, long from, long to, Visitor visitor) {
        if (depth == axes.size()) {
            visitor.visit(from, to);
            return;
        }
        Axis axis = axes.get(depth);
        for (long step = 0; step < axis.size(); step++) {
            visit(depth + 1, from + step * axis.sourceStride(), to + step * axis.targetStride(), visitor);
        }
    }

    /** The source's loops, with its run as the first. */
    private ArrayDeque<Axis> innermostFirst() {
        ArrayDeque<Axis> all = new ArrayDeque<>(axes.reversed());
        all.addFirst(new Axis(width, 1, 1));
        return all;
    }

    /** Splits so many steps off the first loop, and gives their stride. */
    private static long takeSteps(ArrayDeque<Axis> loops, long steps) {
        Axis first = loops.removeFirst();
        if (first.size() > steps) {
            loops.addFirst(new Axis(first.size() / steps, first.sourceStride() * steps, 0));
        }
        return first.sourceStride();
    }

    /** Longest stride first. */
    private static List<Axis> sortedBy(List<Axis> axes, ToLongFunction<Axis> stride) {
        return axes.stream()
                .sorted(Comparator.comparingLong(axis -> -Math.abs(stride.applyAsLong(axis))))
                .toList();
    }
}
