package dev.hotbay.itests.mixed;

import dev.hotbay.core.Completion;
import dev.hotbay.emulators.Emulator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Holds streams up, waits for them and closes them. */
final class StreamSteps {
    private final World world;

    StreamSteps(World world) {
        this.world = world;
    }

    List<Step> steps() {
        return List.of(
                Step.prompt("hold up", 8, this::holdUp),
                Step.prompt("close a stream", 1, this::close),
                Step.prompt("expose a stream", 1, this::expose),
                Step.waiting("await", 3, this::await),
                Step.waiting("synchronize", 3, this::synchronize));
    }

    private boolean holdUp() {
        Lane lane = world.lane();
        Emulator vendor = world.installation.platform.emulator;
        CompletableFuture<Void> gate = world.holdups.add();
        if (vendor != null && lane.vendorHandle() != 0 && !world.oneIn(4) && !world.upheaval.hasBegun()) {
            world.note("at the vendor");
            long handle = lane.vendorHandle();
            vendor.stall(handle);
            var _ = gate.thenRun(() -> vendor.release(handle));
            lane.track(lane.stream.mark(), null); // So that it is not destroyed while it is stalled.
            return true;
        }
        if (world.oneIn(2)) {
            world.note("by a wait");
            lane.stream.waitFor(Completion.of(gate));
        } else {
            world.note("by a callback");
            lane.track(lane.stream.enqueueHost(List.of(), gate::join), null);
        }
        lane.gate = gate;
        return true;
    }

    private boolean close() {
        Lane lane = world.lane();
        lane.stream.close();
        return world.lanes.remove(lane);
    }

    /** Other libraries may use it from now on. The call waits for work that the vendor has yet to be given. */
    private boolean expose() {
        if (world.holdups.any()) {
            return false;
        }
        world.lane().stream.handle();
        return true;
    }

    private boolean await() {
        Optional<Job> job = world.pick(world.jobs, _ -> true);
        job.ifPresent(chosen -> {
            world.note(
                    "job", world.jobs.indexOf(chosen), "of", world.jobs.size(), chosen.fault != null ? "(failed)" : "");
            chosen.await();
        });
        return job.isPresent();
    }

    private boolean synchronize() {
        world.lane().synchronize();
        return true;
    }
}
