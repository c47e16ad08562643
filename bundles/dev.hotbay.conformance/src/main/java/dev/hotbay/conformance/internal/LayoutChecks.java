package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.DriverMemoryChecks.random;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Trial.PATIENCE;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.CopyRange;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** Strided and batched copies move their elements and nothing between them, by whichever calls the driver has. */
final class LayoutChecks {
    private static final int BYTES = 16_384;
    private static final int ELEMENT = Integer.BYTES;
    private static final int PLANES = 3;
    private static final int ROWS = 5;
    private static final int COLUMNS = 7;

    private static final View DENSE = new View("dense", 0, ROWS * COLUMNS, COLUMNS, 1);
    private static final View PADDED = new View("padded", 3, 100, 11, 1);
    private static final View TRANSPOSED = new View("transposed", 1, 1, PLANES, PLANES * ROWS);
    private static final List<View> VIEWS = List.of(
            DENSE, PADDED, TRANSPOSED, new View("stepped", 5, 400, 40, 3), new View("reversed", 1000, -200, 20, -1));

    private LayoutChecks() {}

    static List<Check> all() {
        return List.of(
                Check.of("stream.copies-strided-tensors", LayoutChecks::copies),
                Check.of("stream.fills-strided-tensors", LayoutChecks::fills),
                Check.of("stream.copies-a-list-of-ranges", LayoutChecks::ranges),
                Check.of("graph.replays-strided-and-batched-copies", LayoutChecks::replays));
    }

    /** One shape laid over a buffer. The first element's place and the strides are in elements. */
    private record View(String name, int first, int plane, int row, int column) {
        Tensor of(Trial trial, Buffer buffer) {
            long[] shape = {PLANES, ROWS, COLUMNS};
            long[] strides = {plane, row, column};
            return trial.own(buffer.tensor((long) first * ELEMENT, Layout.strided(DataType.INT32, shape, strides)));
        }

        /** Where each element starts, in bytes, in row-major order. */
        int[] offsets() {
            return IntStream.range(0, PLANES * ROWS * COLUMNS)
                    .map(i -> first + i / (ROWS * COLUMNS) * plane + i / COLUMNS % ROWS * row + i % COLUMNS * column)
                    .map(element -> element * ELEMENT)
                    .toArray();
        }
    }

    private record Direction(String name, Buffer source, Buffer target) {}

    private static List<Direction> directions(Trial trial) {
        Buffer pinned = trial.own(trial.device().allocatePinned(BYTES));
        Buffer one = trial.filled(BYTES, 0);
        Buffer other = trial.filled(BYTES, 0);
        return List.of(
                new Direction("An upload", pinned, one),
                new Direction("A download", one, pinned),
                new Direction("A copy within the device", one, other));
    }

    private static void copies(Trial trial) {
        DeviceStream stream = trial.stream();
        byte[] data = random(BYTES, 1);
        for (Direction way : directions(trial)) {
            way.source.write(data);
            for (View from : VIEWS) {
                for (View to : VIEWS) {
                    byte[] expected = random(BYTES, 2);
                    way.target.write(expected);
                    stream.copy(from.of(trial, way.source), to.of(trial, way.target))
                            .await(PATIENCE);
                    copy(data, from, expected, to);
                    expectEqual(way.name + " from " + from.name + " to " + to.name, expected, way.target.toByteArray());
                }
            }
        }
    }

    private static void fills(Trial trial) {
        DeviceStream stream = trial.stream();
        Buffer target = trial.filled(BYTES, 0);
        for (View view : VIEWS) {
            byte[] expected = random(BYTES, 3);
            target.write(expected);
            stream.fill(view.of(trial, target), (byte) 0xA7).await(PATIENCE);
            Arrays.stream(view.offsets()).forEach(at -> Arrays.fill(expected, at, at + ELEMENT, (byte) 0xA7));
            expectEqual("A fill of a " + view.name + " tensor", expected, target.toByteArray());
        }
    }

    private static void ranges(Trial trial) {
        DeviceStream stream = trial.stream();
        byte[] data = random(BYTES, 4);
        List<CopyRange> ranges = scatteredRanges();
        for (Direction way : directions(trial)) {
            byte[] expected = random(BYTES, 5);
            way.source.write(data);
            way.target.write(expected);
            stream.copy(way.source, way.target, ranges).await(PATIENCE);
            copy(data, expected, ranges);
            expectEqual(way.name + " of " + ranges.size() + " ranges", expected, way.target.toByteArray());
        }
    }

    private static void replays(Trial trial) {
        DeviceStream stream = trial.stream();
        List<CopyRange> ranges = scatteredRanges();
        Buffer source = trial.own(trial.device().allocatePinned(BYTES));
        Buffer middle = trial.filled(BYTES, 0);
        Buffer target = trial.filled(BYTES, 0);
        Capture capture = trial.own(stream.beginCapture());
        stream.copy(source, middle, ranges);
        stream.copy(TRANSPOSED.of(trial, middle), PADDED.of(trial, target));
        Graph graph = trial.own(capture.end());
        byte[] inMiddle = new byte[BYTES];
        byte[] inTarget = new byte[BYTES];
        for (int replay = 1; replay <= 2; replay++) {
            byte[] data = random(BYTES, replay);
            source.write(data);
            graph.replay(stream).await(PATIENCE);
            copy(data, inMiddle, ranges);
            copy(inMiddle, TRANSPOSED, inTarget, PADDED);
            expectEqual("Replay " + replay + " of a list of ranges", inMiddle, middle.toByteArray());
            expectEqual("Replay " + replay + " of a strided copy", inTarget, target.toByteArray());
        }
    }

    /** In no order, of odd lengths from zero up, with each target in a slot of its own. */
    private static List<CopyRange> scatteredRanges() {
        int slot = 128;
        var random = new Random(6);
        List<CopyRange> ranges = new ArrayList<>();
        for (int start = 0; start < BYTES; start += slot) {
            int length = start == slot ? 0 : random.nextInt(1, slot);
            ranges.add(new CopyRange(random.nextInt(BYTES - slot), start + random.nextLong(slot - length), length));
        }
        Collections.shuffle(ranges, random);
        return ranges;
    }

    private static void copy(byte[] source, View from, byte[] target, View to) {
        int[] sources = from.offsets();
        int[] targets = to.offsets();
        for (int i = 0; i < sources.length; i++) {
            System.arraycopy(source, sources[i], target, targets[i], ELEMENT);
        }
    }

    private static void copy(byte[] source, byte[] target, List<CopyRange> ranges) {
        for (CopyRange range : ranges) {
            System.arraycopy(
                    source, (int) range.sourceOffset(), target, (int) range.targetOffset(), (int) range.bytes());
        }
    }
}
