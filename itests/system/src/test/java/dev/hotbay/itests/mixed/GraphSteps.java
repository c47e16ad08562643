package dev.hotbay.itests.mixed;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Memory;
import dev.hotbay.dlpack.Layout;
import java.util.ArrayList;
import java.util.List;

/** Captures fills and copies, some of them through temporaries, and replays them on any stream. */
final class GraphSteps {
    /** All are alike, so a capture is charged for as many as it had open at once. */
    private static final int TEMPORARY_BYTES = 4096;

    private final World world;
    private final List<Recording> recordings = new ArrayList<>();

    GraphSteps(World world) {
        this.world = world;
    }

    List<Step> steps() {
        return List.of(Step.waiting("capture", 5, this::capture), Step.prompt("replay", 8, this::replay));
    }

    private boolean capture() {
        Lane lane = world.lane();
        if (!world.ledger.surelyFits(lane.tenant, 2 * TEMPORARY_BYTES)) {
            return false;
        }
        List<Effect> effects = new ArrayList<>();
        List<Block.Claim> claims = new ArrayList<>();
        int temporaries = 0;
        Graph graph;
        try (Capture capture = lane.stream.beginCapture()) {
            for (int left = 1 + world.random.nextInt(4); left > 0; left--) {
                temporaries = Math.max(temporaries, record(lane, effects, claims));
            }
            if (effects.isEmpty() || world.oneIn(8)) {
                world.note("(abandoned)");
                return true;
            }
            graph = capture.end();
        }
        claims.forEach(claim -> claim.share().block.recorded = true);
        var pool = new Block(world.name("pool"), Block.Place.DEVICE, temporaries * TEMPORARY_BYTES, false);
        claims.add(pool.claimFor(lane.tenant));
        world.ledger.add(pool);
        var holder = new Holder(world.name("graph"), lane.tenant, claims, () -> {}, graph::reset);
        world.note("as", holder.name());
        world.holders.add(holder);
        recordings.add(new Recording(graph, holder, effects));
        return true;
    }

    /** Records one fill or copy, and gives the number of temporaries that it had open at once. */
    private int record(Lane lane, List<Effect> effects, List<Block.Claim> claims) {
        Handle target = world.pick(world.handles, each -> each.block().place == Block.Place.DEVICE)
                .orElse(null);
        if (target == null) {
            return 0;
        }
        claims.add(target.claim());
        Handle source = world.pick(
                        world.handles,
                        each -> each.block().place != Block.Place.PAGEABLE
                                && each.block() != target.block()
                                && Secrets.mayFlow(each.block(), target.block()))
                .orElse(null);
        if (source == null || world.oneIn(4)) {
            byte value = Secrets.byteFor(target.block(), world.random);
            world.note("; fill");
            try (Region to = Region.any(world, target, false)) {
                lane.stream.fill(to.memory(), value);
                effects.add(Effect.fill(to.cells(), value));
            }
            return 0;
        }
        claims.add(source.claim());
        int room = Math.min(source.length(), target.length());
        int hops = source.block().secret && !lane.tenant.scope.isIsolated() ? 0 : world.random.nextInt(3);
        Layout matrix = world.oneIn(3) ? Region.matrix(world, Math.min(room, TEMPORARY_BYTES)) : null;
        int length = matrix != null ? (int) matrix.byteSize() : Region.length(world, Math.min(room, TEMPORARY_BYTES));
        world.note("; copy by", hops, "temporaries");
        try (Region from = Region.dense(world, source, length);
                Region to = matrix != null
                        ? Region.strided(world, target, matrix, false)
                        : Region.dense(world, target, length)) {
            copyInHops(lane.stream, from.memory(), to.memory(), hops);
            effects.add(Effect.copy(from.cells(), to.cells()));
        }
        return hops;
    }

    private static void copyInHops(DeviceStream stream, Memory source, Memory target, int hops) {
        if (hops == 0) {
            stream.copy(source, target);
            return;
        }
        try (Buffer temporary = stream.allocate(TEMPORARY_BYTES);
                Buffer used = temporary.slice(0, source.byteSize())) {
            stream.fill(temporary, (byte) 1);
            stream.copy(source, used);
            copyInHops(stream, used, target, hops - 1);
        }
    }

    private boolean replay() {
        recordings.removeIf(recording -> !world.holders.contains(recording.holder()));
        if (recordings.isEmpty()) {
            return false;
        }
        Recording recording = world.pick(recordings);
        world.note(recording.holder().name());
        Lane lane = world.lane();
        return lane.queue(recording.effects(), null, () -> recording.graph().replay(lane.stream));
    }

    private record Recording(Graph graph, Holder holder, List<Effect> effects) {}
}
