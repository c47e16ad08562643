package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectSoon;
import static dev.hotbay.conformance.internal.Trial.PATIENCE;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.GraphPool;
import dev.hotbay.pinned.PinnedPool;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A pinned block that a graph reads stays as it was captured, and comes back afterwards. */
final class PinnedCaptureChecks {
    private static final int FLOATS = 64;
    private static final int BYTES = FLOATS * Float.BYTES;

    private final Trial trial;
    private final PinnedPool pool;
    private final DeviceStream stream;

    private PinnedCaptureChecks(Trial trial) {
        this.trial = trial;
        this.pool = trial.pool();
        this.stream = trial.stream();
    }

    static List<Check> all() {
        return List.of(
                Check.of("capture.uploads-a-block-pinned-during-it", trial -> new PinnedCaptureChecks(trial).uploads()),
                Check.alone(
                        "capture.block-is-isolated-from-the-default-pool",
                        trial -> new PinnedCaptureChecks(trial).isolated()),
                Check.of(
                        "capture.holds-a-block-pinned-before-it",
                        trial -> new PinnedCaptureChecks(trial).holdsEarlierBlock()),
                Check.of(
                        "capture.allocate-free-allocate-replays-both",
                        trial -> new PinnedCaptureChecks(trial).reuseWithin()),
                Check.of(
                        "capture.graphs-sharing-a-pool-keep-their-data",
                        trial -> new PinnedCaptureChecks(trial).sharedPool()),
                Check.alone(
                        "capture.reset-frees-unused-blocks", trial -> new PinnedCaptureChecks(trial).resetFrees(false)),
                Check.alone(
                        "capture.reset-frees-used-blocks", trial -> new PinnedCaptureChecks(trial).resetFrees(true)));
    }

    private void uploads() {
        Buffer target = trial.filled(BYTES, 0);
        Capture capture = trial.own(stream.beginCapture());
        Buffer block = pinAndUpload(7, target);
        Graph graph = trial.own(capture.end());
        expect(block.isPinned(), "A block taken during a capture is not pinned.");
        expectReplayGives(7, graph, target);
    }

    private void isolated() {
        Buffer target = trial.filled(BYTES, 0);
        trial.emptyCaches();
        Capture capture = trial.own(stream.beginCapture());
        Buffer block = pinAndUpload(7, target);
        Buffer unused = trial.own(pool.acquire(BYTES, stream));
        Graph graph = trial.own(capture.end());
        expectReplayGives(7, graph, target);
        List<Long> captured = List.of(block.address(), unused.address());
        block.close();
        unused.close();
        CacheStats before = pool.stats();
        pool.emptyCache();
        for (String figure : List.of("allocations.current", "allocated_bytes.current")) {
            expectEqual(
                    figure + " after emptying the cache",
                    before.get(figure),
                    pool.stats().get(figure));
        }
        scrambleAvoiding(captured);
        for (int i = 0; i < 5; i++) {
            expectReplayGives(7, graph, target);
        }
    }

    private void holdsEarlierBlock() {
        Buffer target = trial.filled(BYTES, 0);
        Buffer block = trial.own(pool.acquire(BYTES));
        block.write(floats(7));
        long address = block.address();
        Capture capture = trial.own(stream.beginCapture());
        stream.copy(block, target);
        Graph graph = trial.own(capture.end());
        block.close();
        scrambleAvoiding(List.of(address));
        expectReplayGives(7, graph, target);
    }

    private void reuseWithin() {
        Buffer first = trial.filled(BYTES, 0);
        Buffer second = trial.filled(BYTES, 0);
        Capture capture = trial.own(stream.beginCapture());
        pinAndUpload(3, first).close();
        Buffer block = pinAndUpload(5, second);
        Graph graph = trial.own(capture.end());
        long address = block.address();
        block.close();
        scrambleAvoiding(List.of(address));
        expectReplayGives(3, graph, first);
        expectReplayGives(5, graph, second);
    }

    private void sharedPool() {
        GraphPool shared = trial.device().newGraphPool();
        List<Buffer> targets = List.of(trial.filled(BYTES, 0), trial.filled(BYTES, 0));
        List<Graph> graphs = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            Capture capture = trial.own(stream.beginCapture(shared));
            pinAndUpload(11 * (i + 1), targets.get(i)).close();
            graphs.add(trial.own(capture.end()));
        }
        expect(shared.heldBytes() >= 2 * BYTES, "Two graphs' blocks take only " + shared.heldBytes() + " bytes.");
        for (int i : List.of(1, 0, 0, 1, 1, 0)) {
            expectReplayGives(11 * (i + 1), graphs.get(i), targets.get(i));
        }
        graphs.getFirst().reset();
        scrambleAvoiding(List.of());
        expectReplayGives(22, graphs.getLast(), targets.getLast());
    }

    private void resetFrees(boolean used) throws InterruptedException {
        Buffer target = trial.filled(BYTES, 0);
        trial.emptyCaches();
        CacheStats before = pool.stats();
        for (int i = 0; i < 10; i++) {
            Capture capture = trial.own(stream.beginCapture());
            Buffer block = used ? pinAndUpload(i, target) : trial.own(pool.acquire(BYTES, stream));
            Graph graph = trial.own(capture.end());
            if (used) {
                expectReplayGives(i, graph, target);
            }
            // Either may be the last holder.
            if (i % 2 == 0) {
                block.close();
            }
            graph.reset();
            block.close();
        }
        expectAllBlocksBack(pool, before);
    }

    static void expectAllBlocksBack(PinnedPool pool, CacheStats before) throws InterruptedException {
        for (String figure : List.of("allocations.current", "allocated_bytes.current")) {
            expectSoon(figure + " after emptying the cache", before.get(figure), () -> {
                pool.emptyCache();
                return pool.stats().get(figure);
            });
        }
    }

    private Buffer pinAndUpload(int value, Buffer target) {
        Buffer block = trial.own(pool.acquire(BYTES, stream));
        block.write(floats(value));
        stream.copy(block, target);
        return block;
    }

    private void scrambleAvoiding(List<Long> captured) {
        for (int i = 0; i < 32; i++) {
            Buffer block = trial.own(pool.acquire(BYTES));
            expect(!captured.contains(block.address()), "A captured block was handed out again.");
            block.write(floats(-1));
        }
    }

    private void expectReplayGives(int value, Graph graph, Buffer target) {
        target.fill((byte) 0xFF);
        graph.replay(stream).await(PATIENCE);
        expectEqual("The replayed upload", floats(value), target.toFloatArray());
    }

    private static float[] floats(int value) {
        float[] floats = new float[FLOATS];
        Arrays.fill(floats, value);
        return floats;
    }
}
