package dev.hotbay.device.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** Random sequences against a model in which a block is simply busy for as long as anything holds it. */
class MemoryModelTest {
    @Property(seed = "20261225", tries = 120, shrinking = ShrinkingMode.OFF)
    void blocksAreNeitherSharedNorReusedEarlyAndAllAreCounted(@ForAll TestDevice.Sort sort, @ForAll long seed) {
        try (TestDevice test = new TestDevice(sort)) {
            new Model(test, new Random(seed)).run(150);
        }
    }

    private static final class Block {
        Buffer buffer;
        long address;
        int size;
        byte value;
        final Set<Object> holders = new HashSet<>();
    }

    /** A copy whose target must hold the block's value once it has run. */
    private record Upload(Block source, Buffer target) {}

    private record Captured(Graph graph, List<Block> blocks, List<Upload> uploads) {}

    private static final class Lane {
        DeviceStream stream;
        Runnable resume;
        final List<Upload> unchecked = new ArrayList<>();
    }

    private static final class Model {
        private static final Object OWNER = "owner";

        private final TestDevice test;
        private final Random random;
        private final List<Block> busy = new ArrayList<>();
        private final List<Captured> graphs = new ArrayList<>();
        private final List<Lane> lanes = List.of(new Lane(), new Lane());
        private long requests;
        private long peakRequests;
        private long peakBytes;

        Model(TestDevice test, Random random) {
            this.test = test;
            this.random = random;
            for (Lane lane : lanes) {
                lane.stream = test.device.newStream();
                lane.resume = test.stall(lane.stream);
            }
        }

        void run(int steps) {
            for (int step = 0; step < steps; step++) {
                Lane lane = pick(lanes);
                switch (random.nextInt(12)) {
                    case 0, 1, 2 -> acquire(null);
                    case 3, 4 -> owned().forEach(block -> queue(lane, List.of(upload(block, lane)), List.of(block)));
                    case 5, 6 -> owned().forEach(this::close);
                    case 7 -> capture(lane);
                    case 8 -> replay(lane);
                    case 9 -> reset();
                    case 10 -> drain(lane);
                    default -> emptyCache();
                }
                compare();
            }
            while (!graphs.isEmpty()) {
                reset();
            }
            List.copyOf(busy).forEach(this::close);
            for (Lane lane : lanes) {
                drain(lane);
                lane.resume.run();
                lane.stream.close();
            }
            emptyCache();
            compare();
            assertThat(test.pool.stats().get("allocated_bytes.current")).isZero();
        }

        private Block acquire(DeviceStream capturing) {
            Block block = new Block();
            block.size = random.nextBoolean() ? 256 : 1 + random.nextInt(6000);
            block.buffer = capturing == null ? test.pool.acquire(block.size) : test.pool.acquire(block.size, capturing);
            block.address = block.buffer.address();
            block.value = (byte) random.nextInt();
            assertThat(busy)
                    .as("busy blocks that the new one overlaps")
                    .noneMatch(other ->
                            other.address < block.address + block.size && block.address < other.address + other.size);
            block.buffer.fill(block.value);
            block.holders.add(OWNER);
            busy.add(block);
            requests++;
            peakRequests = Math.max(peakRequests, busy.size());
            peakBytes = Math.max(peakBytes, busyBytes());
            return block;
        }

        private Upload upload(Block block, Lane lane) {
            Buffer target = test.device.allocate(block.size);
            target.fill((byte) ~block.value);
            lane.stream.copy(block.buffer, target);
            return new Upload(block, target);
        }

        private void queue(Lane lane, List<Upload> uploads, List<Block> held) {
            held.forEach(block -> block.holders.add(lane));
            lane.unchecked.addAll(uploads);
        }

        private void capture(Lane lane) {
            List<Block> blocks = new ArrayList<>(owned());
            List<Upload> uploads = new ArrayList<>();
            Object token = new Object();
            try (Capture capture = lane.stream.beginCapture()) {
                blocks.forEach(block -> uploads.add(upload(block, lane)));
                blocks.forEach(block -> block.holders.add(token));
                for (int made = random.nextInt(3); made > 0; made--) {
                    Block block = acquire(lane.stream);
                    block.holders.add(token);
                    blocks.add(block);
                    if (random.nextBoolean()) {
                        uploads.add(upload(block, lane));
                    }
                    if (random.nextBoolean()) {
                        close(block);
                    }
                }
                test.pool.emptyCache();
                if (random.nextInt(4) > 0) {
                    Captured captured = new Captured(capture.end(), blocks, uploads);
                    blocks.forEach(block -> block.holders.add(captured.graph));
                    graphs.add(captured);
                } else {
                    uploads.forEach(upload -> upload.target.close());
                }
            }
            letGo(token);
        }

        private void replay(Lane lane) {
            if (!graphs.isEmpty()) {
                Captured captured = pick(graphs);
                captured.graph.replay(lane.stream);
                queue(
                        lane,
                        captured.uploads.stream()
                                .map(upload -> new Upload(upload.source, upload.target.slice(0, upload.source.size)))
                                .toList(),
                        captured.blocks);
            }
        }

        private void reset() {
            if (!graphs.isEmpty()) {
                Captured captured = graphs.remove(random.nextInt(graphs.size()));
                captured.graph.reset();
                captured.uploads.forEach(upload -> upload.target.close());
                letGo(captured.graph);
            }
        }

        private void drain(Lane lane) {
            lane.resume.run();
            lane.stream.synchronize();
            for (Upload upload : lane.unchecked) {
                assertThat(upload.target.toByteArray())
                        .isEqualTo(TestDevice.bytes(upload.source.size, upload.source.value));
                upload.target.close();
            }
            lane.unchecked.clear();
            letGo(lane);
            lane.resume = test.stall(lane.stream);
        }

        private void emptyCache() {
            test.pool.emptyCache();
            CacheStats stats = test.pool.stats();
            // All its blocks are small, and those of whole pages are kept apart from the others.
            long segments = busy.stream()
                    .map(block -> (block.size + 255) / 256 % 16 == 0)
                    .distinct()
                    .count();
            assertThat(stats.get("allocations.current")).isEqualTo(segments);
            assertThat(stats.get("allocated_bytes.current")).isEqualTo(segments * (2 << 20));
            assertThat(stats.get("num_host_alloc") - stats.get("num_host_free")).isEqualTo(segments);
        }

        private void close(Block block) {
            block.buffer.close();
            block.holders.remove(OWNER);
            busy.removeIf(each -> each.holders.isEmpty());
        }

        private void letGo(Object holder) {
            busy.forEach(block -> block.holders.remove(holder));
            busy.removeIf(block -> block.holders.isEmpty());
        }

        private void compare() {
            CacheStats stats = test.pool.stats();
            assertThat(stats.get("active_requests.current")).isEqualTo(busy.size());
            assertThat(stats.get("active_requests.peak")).isEqualTo(peakRequests);
            assertThat(stats.get("active_requests.allocated")).isEqualTo(requests);
            assertThat(stats.get("active_requests.freed")).isEqualTo(requests - busy.size());
            assertThat(stats.get("requested_bytes.current")).isEqualTo(busyBytes());
            assertThat(stats.get("requested_bytes.peak")).isEqualTo(peakBytes);
        }

        /** One block that its owner still has, if there is one. */
        private List<Block> owned() {
            List<Block> owned =
                    busy.stream().filter(block -> block.holders.contains(OWNER)).toList();
            return owned.isEmpty() ? owned : List.of(pick(owned));
        }

        private long busyBytes() {
            return busy.stream().mapToLong(block -> block.size).sum();
        }

        private <T> T pick(List<T> from) {
            return from.get(random.nextInt(from.size()));
        }
    }
}
