package dev.hotbay.itests.mixed;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Allocates, views and closes memory. */
final class MemorySteps {
    /** Few, so that blocks are reused. The largest is past what a stream counts as brief work. */
    private static final List<Integer> SIZES = List.of(256, 256, 1000, 4096, 4096, 4096, 40_000);

    private static final int LARGE = 300_000;
    private static final int MOST_HANDLES = 12;

    private final World world;

    MemorySteps(World world) {
        this.world = world;
    }

    List<Step> steps() {
        return List.of(
                Step.prompt("allocate", 6, () -> allocate(false)),
                Step.waiting("allocate and write", 10, () -> allocate(true)),
                Step.prompt(
                        "allocate in stream order",
                        5,
                        () -> allocateOn(world.lane(), size()).isPresent()),
                Step.prompt("close and allocate in stream order", 6, this::churn),
                Step.prompt("view", 3, this::view),
                Step.prompt("close", 10, this::close),
                Step.waiting("empty the cache", 1, this::emptyCache));
    }

    private int size() {
        return world.oneIn(60) ? LARGE : world.pick(SIZES);
    }

    private boolean allocate(boolean write) {
        Tenant tenant = world.pick(world.tenants);
        Block.Place place = world.oneIn(2) ? Block.Place.DEVICE : Block.Place.values()[world.random.nextInt(3)];
        int size = size();
        Device device = (place == Block.Place.PAGEABLE ? world.host : world.device).in(tenant.scope);
        Supplier<Buffer> call = () -> place == Block.Place.PINNED ? device.allocatePinned(size) : device.allocate(size);
        if (world.ledger.surelyExceeds(tenant, size)) {
            return ScopeSteps.checkRefused(world, call);
        }
        if (!world.ledger.surelyFits(tenant, size)) {
            return false;
        }
        Handle handle = adopt(call.get(), tenant, place);
        Cells cells = handle.cells();
        if (tenant.scope.isIsolated()) {
            cells.fill(0);
        }
        if (write) {
            cells.check(handle.buffer().toByteArray());
            byte[] bytes = Secrets.bytesFor(handle.block(), size, world.random);
            cells.fill(Block.UNKNOWN);
            handle.buffer().write(bytes);
            cells.set(bytes);
        }
        return true;
    }

    private Optional<Handle> allocateOn(Lane lane, int size) {
        return world.ledger.surelyFits(lane.tenant, size)
                ? Optional.of(adopt(lane.stream.allocate(size), lane.tenant, Block.Place.DEVICE))
                : Optional.empty();
    }

    /** Leaves a block to queued work that reads and writes it, and asks for another, which may be the same. */
    private boolean churn() {
        Lane lane = world.lane();
        int size = size();
        Handle first = allocateOn(lane, size).orElse(null);
        if (first == null) {
            return false;
        }
        long address = first.buffer().address();
        byte value = Secrets.byteFor(first.block(), world.random);
        lane.queue(Effect.fill(first.cells(), value), () -> lane.stream.fill(first.buffer(), value));
        TransferSteps.copyFrom(world, lane, first);
        close(first);
        if (allocateOn(lane, size)
                .filter(second -> second.buffer().address() == address)
                .isPresent()) {
            world.note("(the same block)");
        }
        return true;
    }

    private Handle adopt(Buffer buffer, Tenant tenant, Block.Place place) {
        var block = new Block(world.name("b"), place, (int) buffer.byteSize(), world.hasSecrets(tenant));
        block.showsLeaks = world.installation.platform.showsLeaks();
        var handle = new Handle(buffer, block.claimFor(tenant), 0, block.bytes.length);
        world.ledger.add(block);
        world.handles.add(handle);
        world.note(place, handle);
        return handle;
    }

    private boolean view() {
        Handle whole =
                world.pick(world.handles, handle -> handle.length() >= 64).orElse(null);
        if (whole == null) {
            return false;
        }
        int start = world.random.nextInt(whole.length() / 16) * 8;
        int length = Region.length(world, whole.length() - start);
        world.handles.add(
                new Handle(whole.buffer().slice(start, length), whole.claim().share(), whole.offset() + start, length));
        world.note(world.handles.getLast());
        return true;
    }

    private boolean close() {
        if (world.handles.size() < MOST_HANDLES / 3) {
            return false;
        }
        do {
            close(world.pick(world.handles));
        } while (world.handles.size() > MOST_HANDLES);
        return true;
    }

    private void close(Handle handle) {
        world.note("closing", handle);
        handle.buffer().close();
        handle.claim().drop();
        world.handles.remove(handle);
    }

    private boolean emptyCache() {
        world.device.cache().emptyCache();
        return true;
    }
}
