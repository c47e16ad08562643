package dev.hotbay.itests.mixed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.hotbay.core.Completion;
import dev.hotbay.device.DeviceStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A stream, with the model of how failures spread along it. */
final class Lane {
    final DeviceStream stream;
    final Tenant tenant;

    /** Open while nothing keeps the stream's work from starting. */
    CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);

    private final World world;
    private final String name;
    private final AtomicLong vendorHandle = new AtomicLong();

    /** For each byte, the fault of the work that was to write it. */
    private final Map<Block, Fault[]> spoiled = new HashMap<>();

    /** Since the last {@code synchronize}: this stream's own faults, and those of work that it waited for. */
    private final List<Fault> own = new ArrayList<>();

    private final List<Fault> awaited = new ArrayList<>();

    Lane(World world, Tenant tenant) {
        this.world = world;
        this.tenant = tenant;
        name = world.name("stream") + " of " + tenant;
        stream = world.device.in(tenant.scope).newStream();
        if (world.oneIn(2)) { // A stream whose handle has got out takes other paths.
            stream.enqueueForeign(List.of(), vendorHandle::set);
        }
    }

    /** 0 where it has none, or has kept it to itself. */
    long vendorHandle() {
        return vendorHandle.get();
    }

    boolean queue(Effect effect, Supplier<Completion> call) {
        return queue(List.of(effect), null, call);
    }

    /** Queues work with these effects in turn, unless it would depend on two failures and so might have either. */
    boolean queue(List<Effect> effects, @Nullable Fault ownFault, Supplier<Completion> call) {
        return queue(effects, ownFault, false, call);
    }

    /** As {@code queue}, for a call that changes nothing if it is refused. */
    boolean queueAllOrNothing(Effect effect, @Nullable Fault ownFault, Supplier<Completion> call) {
        return queue(List.of(effect), ownFault, true, call);
    }

    private boolean queue(
            List<Effect> effects, @Nullable Fault ownFault, boolean allOrNothing, Supplier<Completion> call) {
        Set<Fault> inherited = faultsMet(effects);
        if (inherited.size() > 1) {
            return false;
        }
        List<Block> blocks = effects.stream()
                .flatMap(effect -> Stream.concat(effect.reads().stream(), effect.writes().stream()))
                .map(cells -> cells.block)
                .distinct()
                .toList();
        blocks.forEach(this::follow);
        Fault fault = inherited.isEmpty() ? ownFault : inherited.iterator().next();
        Completion completion;
        try {
            completion = call.get();
        } catch (RuntimeException e) { // A call that queues several pieces of work may be refused after the first.
            if (!allOrNothing) {
                effects.forEach(effect -> effect.writes().forEach(cells -> cells.fill(Block.UNKNOWN)));
            }
            throw e;
        }
        Job job = track(completion, fault);
        blocks.forEach(block -> block.last = job);
        if (!inherited.isEmpty()) {
            world.note("(depends on a failure)");
            world.count("failure spread");
        }
        for (Effect effect : effects) {
            if (fault == null) {
                effect.apply().run();
            }
            effect.writes().forEach(cells -> noteWrite(cells, fault));
        }
        return true;
    }

    /** Notes work that was queued, whose effects the caller models. */
    Job track(Completion completion, @Nullable Fault fault) {
        var job = new Job(world, this, completion, fault);
        if (fault != null) {
            fault.origin = fault.origin == null ? job : fault.origin;
            own.add(fault);
        }
        boolean done = completion.isDone();
        assertThat(done && !gate.isDone() && !world.upheaval.mayFailWork())
                .as("done while its stream is held up")
                .isFalse();
        return job;
    }

    /** Orders this stream after the last work on a block. */
    void follow(Block block) {
        Job last = block.last;
        if (last != null && last.lane != this && !last.isSettled()) {
            stream.waitFor(last.completion);
            mayReport(last);
        }
    }

    void mayReport(Job other) {
        if (other.fault != null && other.lane != this) {
            awaited.add(other.fault);
        }
    }

    Set<Fault> faultsMet(List<Effect> effects) {
        Set<Fault> met = new HashSet<>();
        Map<Block, Fault[]> left = new HashMap<>();
        Function<Block, Fault[]> copy =
                block -> left.computeIfAbsent(block, _ -> spoiled.get(block).clone());
        for (Effect effect : effects) {
            for (Cells read : effect.reads()) {
                if (spoiled.containsKey(read.block)) {
                    Fault[] faults = copy.apply(read.block);
                    Arrays.stream(read.offsets).forEach(offset -> met.add(faults[offset]));
                }
            }
            for (Cells write : effect.writes()) {
                if (spoiled.containsKey(write.block)) {
                    Fault[] faults = copy.apply(write.block);
                    Arrays.stream(write.offsets).forEach(offset -> faults[offset] = null);
                }
            }
        }
        met.removeIf(fault -> fault == null || fault.thrown);
        return met;
    }

    void synchronize() {
        Throwable thrown = catchThrowable(stream::synchronize);
        for (Job job : world.jobs) {
            if (job.lane == this) {
                assertThat(job.completion.isDone()).as("done after synchronize").isTrue();
                job.settle();
            }
        }
        List<@Nullable Throwable> allowed = new ArrayList<>();
        allowed.add(own.isEmpty() ? null : own.getFirst().cause());
        if (thrown != null) {
            awaited.forEach(fault -> allowed.add(fault.cause()));
        }
        if (!allowed.contains(thrown) && thrown instanceof RuntimeException e && world.upheaval.hasBegun()) {
            throw e;
        }
        assertThat(allowed).as("what synchronize may throw").contains(thrown);
        if (!own.isEmpty() && awaited.isEmpty()) {
            own.getFirst().thrown = true;
        } else if (!own.isEmpty()) { // Which one it threw is a matter of timing, and later steps must not be.
            Objects.requireNonNull(own.getFirst().origin).await();
        }
        own.clear();
        awaited.clear();
    }

    @Override
    public String toString() {
        return name;
    }

    private void noteWrite(Cells cells, @Nullable Fault fault) {
        if (cells.block.place == Block.Place.FILE) {
            return;
        }
        if (fault != null && fault.late) {
            cells.fill(Block.UNKNOWN);
        }
        if (fault != null || spoiled.containsKey(cells.block)) {
            Fault[] faults = spoiled.computeIfAbsent(cells.block, block -> new Fault[block.bytes.length]);
            Arrays.stream(cells.offsets).forEach(offset -> faults[offset] = fault);
        }
    }
}
