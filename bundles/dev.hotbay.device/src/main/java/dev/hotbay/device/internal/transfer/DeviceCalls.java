package dev.hotbay.device.internal.transfer;

import dev.hotbay.device.internal.driver.DriverLink;
import dev.hotbay.device.internal.driver.Operation;
import dev.hotbay.device.internal.driver.Revision;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.stream.Holds;
import dev.hotbay.device.internal.stream.Work;
import dev.hotbay.device.spi.BatchedCopies;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.PeerCopies;
import dev.hotbay.device.spi.StridedCopies;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Turns copies and fills into as few calls as a driver allows: two-dimensional ones, batches, or one for each run. */
final class DeviceCalls {
    /** Past this many calls, a way through the host is quicker. */
    private static final long MOST_CALLS = 4096;

    private static final int BATCH = 1 << 14;

    private DeviceCalls() {}

    /** @param mayBatch asked when the calls are made, as no capture can take a batch */
    static Operation copy(CopyKind kind, CopyShape shape, BooleanSupplier mayBatch) {
        if (shape.axes().isEmpty()) {
            return shape.width() == 0
                    ? Operation.NOTHING
                    : (revision, context, stream) -> revision.driver()
                            .copy(context, kind, shape.source(), shape.target(), shape.width(), stream);
        }
        boolean ordered = shape.mayRewrite();
        int rowAxis = rowAxis(shape, ordered);
        return inContext((revision, context, stream) -> {
            Batch batch = new Batch(revision, context, stream, kind, !ordered && mayBatch.getAsBoolean());
            StridedCopies strided = revision.find(StridedCopies.class);
            if (strided == null || rowAxis < 0) {
                shape.forEachRun((from, to) -> batch.add(from, to, shape.width()));
            } else {
                Axis rows = shape.axes().get(rowAxis);
                shape.without(rowAxis).forEachRun((from, to) -> {
                    long width = shape.width();
                    if (!strided.copyRows(
                            context,
                            kind,
                            from,
                            rows.sourceStride(),
                            to,
                            rows.targetStride(),
                            width,
                            rows.size(),
                            stream)) {
                        new CopyShape(from, to, width, List.of(rows)).forEachRun((a, b) -> batch.add(a, b, width));
                    }
                });
            }
            batch.flush();
        });
    }

    /** Dense copies in any order. */
    static Operation copy(CopyKind kind, List<CopyShape> ranges, BooleanSupplier mayBatch) {
        return inContext((revision, context, stream) -> {
            Batch batch = new Batch(revision, context, stream, kind, mayBatch.getAsBoolean());
            batch.expect(ranges.size());
            for (CopyShape range : ranges) {
                batch.add(range.source(), range.target(), range.width());
            }
            batch.flush();
        });
    }

    static Operation copyBetween(VendorContext source, VendorContext target, List<CopyShape> shapes) {
        return (revision, context, stream) -> {
            PeerCopies peers = revision.ability(PeerCopies.class);
            long sourceContext = source.handle(revision);
            long targetContext = target.handle(revision);
            for (CopyShape shape : shapes) {
                if (shape.width() > 0) {
                    shape.forEachRun((from, to) ->
                            peers.copyBetween(context, sourceContext, from, targetContext, to, shape.width(), stream));
                }
            }
        };
    }

    static Operation fill(CopyShape shape, byte value) {
        long width = shape.width();
        if (shape.axes().isEmpty()) {
            return width == 0
                    ? Operation.NOTHING
                    : (revision, context, stream) ->
                            revision.driver().fill(context, shape.target(), value, width, stream);
        }
        int rowAxis = rowAxis(shape, false);
        return inContext((revision, context, stream) -> {
            CopyShape.Visitor oneRun = (_, to) -> revision.driver().fill(context, to, value, width, stream);
            StridedCopies strided = revision.find(StridedCopies.class);
            if (strided == null || rowAxis < 0) {
                shape.forEachRun(oneRun);
                return;
            }
            Axis rows = shape.axes().get(rowAxis);
            shape.without(rowAxis).forEachRun((_, to) -> {
                if (!strided.fillRows(context, to, rows.targetStride(), value, width, rows.size(), stream)) {
                    new CopyShape(to, to, width, List.of(rows)).forEachRun(oneRun);
                }
            });
        });
    }

    static Work work(Operation operation, CopyShape shape, Holds holds) {
        return shape.axes().isEmpty() ? Work.single(operation, shape.width(), holds) : Work.series(operation, holds);
    }

    /** Whether a driver would need thousands of calls for a copy within one of its devices, or between two. */
    static boolean takesTooMany(CopyShape shape, DriverLink driver, boolean withinDevice) {
        if (shape.runs() <= MOST_CALLS || !withinDevice) {
            return shape.runs() > MOST_CALLS;
        }
        boolean ordered = shape.mayRewrite();
        return (driver.find(StridedCopies.class) == null || rowAxis(shape, ordered) < 0)
                && (driver.find(BatchedCopies.class) == null || ordered);
    }

    /** The longest loop that a two-dimensional call can take, or -1. Only the innermost keeps the order of the runs. */
    private static int rowAxis(CopyShape shape, boolean ordered) {
        List<Axis> axes = shape.axes();
        int best = -1;
        for (int index = ordered ? axes.size() - 1 : 0; index < axes.size(); index++) {
            Axis axis = axes.get(index);
            if (Math.min(axis.sourceStride(), axis.targetStride()) >= shape.width()
                    && (best < 0 || axis.size() > axes.get(best).size())) {
                best = index;
            }
        }
        return best;
    }

    /** Makes the context current once, so that the calls need not switch to it and back. */
    private static Operation inContext(Operation calls) {
        return (revision, context, stream) -> {
            if (PlatformThreads.isCurrent()) {
                revision.driver().withContext(context, () -> calls.issue(revision, context, stream));
            } else {
                calls.issue(revision, context, stream);
            }
        };
    }

    /** Collects copies for the vendor's batched call, or makes each at once if there is none. */
    private static final class Batch {
        private final Driver driver;
        private final long context;
        private final long stream;
        private final CopyKind kind;
        private final @Nullable BatchedCopies batches;
        private long[] sources = {};
        private long[] targets = {};
        private long[] sizes = {};
        private int count;

        Batch(Revision revision, long context, long stream, CopyKind kind, boolean allowed) {
            this.context = context;
            this.stream = stream;
            this.kind = kind;
            driver = revision.driver();
            batches = allowed ? revision.find(BatchedCopies.class) : null;
        }

        void expect(int copies) {
            resize(batches == null ? 0 : Math.min(copies, BATCH));
        }

        void add(long source, long target, long bytes) {
            if (batches == null) {
                driver.copy(context, kind, source, target, bytes, stream);
                return;
            }
            if (count == sizes.length) {
                resize(Math.max(16, 2 * count));
            }
            sources[count] = source;
            targets[count] = target;
            sizes[count++] = bytes;
            if (count == BATCH) {
                flush();
            }
        }

        void flush() {
            if (batches == null || count == 0) {
                return;
            }
            if (count < sizes.length) {
                resize(count);
            }
            if (count == 1 || !batches.copyBatch(context, kind, sources, targets, sizes, stream)) {
                for (int index = 0; index < count; index++) {
                    driver.copy(context, kind, sources[index], targets[index], sizes[index], stream);
                }
            }
            count = 0;
        }

        private void resize(int length) {
            sources = Arrays.copyOf(sources, length);
            targets = Arrays.copyOf(targets, length);
            sizes = Arrays.copyOf(sizes, length);
        }
    }
}
