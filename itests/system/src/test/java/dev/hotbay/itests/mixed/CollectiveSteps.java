package dev.hotbay.itests.mixed;

import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.core.Completion;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Takes the maximum over a world of one, or with a second rank on a thread of its own. That rank is on the host, which
 * makes an accelerator's calls staged, or on the vendor's next device.
 */
final class CollectiveSteps implements AutoCloseable {
    private final World world;
    private final ExecutorService peerThread = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().name("peer").daemon().factory());
    private final List<CompletableFuture<Void>> peerCalls = new ArrayList<>();
    private @Nullable Communicator own;
    private @Nullable Communicator peer;

    CollectiveSteps(World world) {
        this.world = world;
        world.checks.add(() -> peerCalls.forEach(CompletableFuture::join));
    }

    List<Step> steps() {
        return List.of(
                Step.waiting("form a communicator", 2, this::form),
                Step.prompt("reduce", 8, () -> reduce(true)),
                Step.waiting("reduce at once", 2, () -> reduce(false)));
    }

    @Override
    public void close() {
        for (Communicator each : Arrays.asList(own, peer)) {
            if (each != null) {
                if (world.upheaval.hasBegun()) {
                    each.abort();
                }
                each.close();
            }
        }
        peerThread.shutdown();
    }

    private boolean form() {
        if (own != null || world.upheaval.hasBegun()) {
            return false;
        }
        if (world.oneIn(3)) {
            own = join(world.device, world.name("alone"), 0, 1);
        } else {
            Device other = world.oneIn(2) || world.installation.platform.emulator == null
                    ? world.host
                    : world.installation.device(world.device.kind() + ":1");
            String name = world.name("pair");
            var forming = CompletableFuture.supplyAsync(() -> join(other, name, 1, 2), peerThread);
            own = join(world.device, name, 0, 2);
            peer = forming.join();
        }
        world.note("of", own.size(), "by", own.route().transport());
        world.count("ranks: " + own.size() + " by " + own.route().transport());
        return true;
    }

    private Communicator join(Device device, String name, int rank, int size) {
        String unique = name + "-" + ProcessHandle.current().pid();
        return world.installation
                .hotbay
                .service(Collectives.class)
                .open(device.in(world.services), Membership.named(unique, rank, size));
    }

    private boolean reduce(boolean queued) {
        Communicator communicator = own;
        Handle handle = world.pick(
                        world.handles, each -> each.block().place == Block.Place.DEVICE && each.mayBeStaged())
                .orElse(null);
        if (communicator == null || handle == null) {
            return false;
        }
        try (Region region = Region.dense(world, handle, Region.length(world, handle.length()));
                Tensor tensor = ((Buffer) region.memory()).tensor(DataType.INT8, region.length())) {
            Cells cells = region.cells();
            byte[] theirs = Secrets.bytesFor(handle.block(), region.length(), world.random);
            int[] result = peer == null ? cells.get() : maximum(cells.get(), theirs);
            boolean secret = handle.block().secret;
            if (!queued) {
                world.settle(handle.block());
                cells.fill(Block.UNKNOWN);
                callOnPeer(theirs, result, secret);
                communicator.allReduce(tensor, ReduceOp.MAX);
                cells.set(result);
                return true;
            }
            Lane lane = world.lane();
            var effect = new Effect(List.of(cells), List.of(cells), () -> cells.set(result));
            // A rank that skips a call breaks the communicator.
            if (peer != null && !lane.faultsMet(List.of(effect)).isEmpty()) {
                return false;
            }
            return lane.queue(effect, () -> {
                Completion end = communicator.allReduce(tensor, ReduceOp.MAX, lane.stream);
                callOnPeer(theirs, result, secret);
                return end;
            });
        }
    }

    private static int[] maximum(int[] ours, byte[] theirs) {
        return IntStream.range(0, ours.length)
                .map(at -> ours[at] == Block.UNKNOWN ? Block.UNKNOWN : Math.max((byte) ours[at], theirs[at]))
                .toArray();
    }

    private void callOnPeer(byte[] input, int[] expected, boolean secret) {
        Communicator other = peer;
        Communicator mine = own;
        if (other == null || mine == null) {
            return;
        }
        Device device = other.device().in(secret ? world.secretServices : world.services);
        Supplier<byte[]> call = () -> {
            try (Tensor tensor = device.allocate(DataType.INT8, input.length)) {
                tensor.write(input);
                other.allReduce(tensor, ReduceOp.MAX);
                return tensor.toByteArray();
            } catch (RuntimeException e) {
                world.upheaval.notePeerHasLeft();
                mine.abort();
                throw e;
            }
        };
        peerCalls.add(CompletableFuture.supplyAsync(call, peerThread)
                .thenAccept(actual -> Cells.check("the other rank's result", expected, actual)));
    }
}
