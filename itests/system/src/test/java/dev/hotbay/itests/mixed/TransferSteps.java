package dev.hotbay.itests.mixed;

import dev.hotbay.core.Leasable;
import dev.hotbay.device.CopyRange;
import dev.hotbay.dlpack.Layout;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Predicate;

/** Copies and fills, queued and blocking, and callbacks that do the same or throw. */
final class TransferSteps {
    private final World world;

    TransferSteps(World world) {
        this.world = world;
    }

    List<Step> steps() {
        return List.of(
                Step.prompt("copy", 16, () -> withAny(source -> copyFrom(world, world.lane(), source))),
                Step.prompt("copy ranges", 4, () -> withAny(this::copyRanges)),
                Step.prompt("fill", 8, () -> withAny(this::fill)),
                Step.prompt("call back", 4, () -> withAny(source -> callBack(source, false))),
                Step.prompt("call back and throw", 3, () -> withAny(source -> callBack(source, true))),
                Step.waiting("read", 6, () -> withAny(this::read)),
                Step.waiting("write", 5, () -> withAny(this::write)),
                Step.waiting("copy at once", 3, () -> withAny(this::copyAtOnce)));
    }

    static boolean copyFrom(World world, Lane lane, Handle source) {
        return withPair(
                world,
                source,
                (from, to) -> lane.queue(
                        Effect.copy(from.cells(), to.cells()), () -> lane.stream.copy(from.memory(), to.memory())));
    }

    private boolean withAny(Predicate<Handle> step) {
        return world.pick(world.handles, _ -> true).filter(step).isPresent();
    }

    private static Optional<Handle> targetFor(World world, Handle source) {
        return world.pick(
                world.handles,
                other -> other.block() != source.block() && Secrets.mayFlow(source.block(), other.block()));
    }

    /** Views part of the source and as much of another block, and either may be strided. */
    private static boolean withPair(World world, Handle source, BiPredicate<Region, Region> step) {
        Handle target = targetFor(world, source).orElse(null);
        if (target == null) {
            return false;
        }
        int room = Math.min(source.length(), target.length());
        Layout matrix = world.oneIn(3) ? Region.matrix(world, room) : null;
        int length = matrix == null ? Region.length(world, room) : (int) matrix.byteSize();
        try (Region from = matrix == null || world.oneIn(4)
                        ? Region.dense(world, source, length)
                        : Region.strided(world, source, matrix, true);
                Region to = matrix == null || world.oneIn(4)
                        ? Region.dense(world, target, length)
                        : Region.strided(world, target, matrix, false)) {
            return step.test(from, to);
        }
    }

    private boolean copyRanges(Handle source) {
        Handle target = targetFor(world, source).orElse(null);
        int count = 1 + world.random.nextInt(6);
        if (target == null || Math.min(source.length(), target.length()) < count) {
            return false;
        }
        int slot = Math.min(source.length(), target.length()) / count;
        List<CopyRange> ranges = new ArrayList<>();
        List<Effect> effects = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            int length = Region.length(world, slot);
            int from = world.random.nextInt(source.length() - length + 1);
            ranges.add(new CopyRange(from, (long) index * slot, length));
            effects.add(Effect.copy(
                    source.block().cells(source.offset() + from, length),
                    target.block().cells(target.offset() + index * slot, length)));
        }
        Collections.shuffle(ranges, world.random);
        world.note(source, "to", target, ranges);
        Lane lane = world.lane();
        return lane.queue(effects, null, () -> lane.stream.copy(source.buffer(), target.buffer(), ranges));
    }

    private boolean fill(Handle target) {
        Lane lane = world.lane();
        byte value = Secrets.byteFor(target.block(), world.random);
        try (Region to = Region.any(world, target, false)) {
            return lane.queue(Effect.fill(to.cells(), value), () -> lane.stream.fill(to.memory(), value));
        }
    }

    private boolean callBack(Handle source, boolean throwing) {
        Lane lane = world.lane();
        boolean declared = !world.oneIn(3);
        return withPair(world, source, (from, to) -> {
            Effect copy = Effect.copy(from.cells(), to.cells());
            List<Cells> both = List.of(from.cells(), to.cells());
            List<Leasable> named = declared
                    ? List.of(from.memory().forReading(), to.memory().forWriting())
                    : List.of(from.memory(), to.memory());
            world.note(declared ? "declared" : "undeclared");
            return lane.queue(
                    List.of(declared ? copy : new Effect(both, both, copy.apply())),
                    throwing ? new Fault(ArithmeticException.class, false) : null,
                    () -> lane.stream.enqueueHost(named, () -> {
                        if (throwing) {
                            throw new ArithmeticException("on purpose");
                        }
                        to.memory().write(from.memory().toByteArray());
                    }));
        });
    }

    private boolean read(Handle source) {
        world.settle(source.block());
        try (Region from = Region.any(world, source, true)) {
            from.cells().check(from.memory().toByteArray());
        }
        return true;
    }

    private boolean write(Handle target) {
        world.settle(target.block());
        try (Region to = Region.any(world, target, false)) {
            byte[] bytes = Secrets.bytesFor(target.block(), to.length(), world.random);
            to.cells().fill(Block.UNKNOWN); // In case the driver stops half way.
            to.memory().write(bytes);
            to.cells().set(bytes);
        }
        return true;
    }

    private boolean copyAtOnce(Handle source) {
        return withPair(world, source, (from, to) -> {
            world.settle(from.cells().block);
            world.settle(to.cells().block);
            to.cells().fill(Block.UNKNOWN);
            from.memory().copyTo(to.memory());
            to.cells().set(from.cells().get());
            return true;
        });
    }
}
