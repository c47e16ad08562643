package dev.hotbay.itests.mixed;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Loan;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.ManagedTensor;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gives memory to other libraries, by DLPack, loans and leases, and takes it back. */
final class SharingSteps {
    private final World world;

    SharingSteps(World world) {
        this.world = world;
    }

    List<Step> steps() {
        return List.of(
                Step.waiting("export", 2, () -> with(_ -> true, this::export)),
                Step.prompt("export to a stream", 4, () -> with(this::isOfTheDevice, this::exportToStream)),
                Step.waiting("lend", 2, () -> with(each -> each.buffer().kind().isHostAccessible(), this::lend)),
                Step.waiting(
                        "lease",
                        1,
                        () -> with(_ -> true, each -> lease(each, each.buffer().lease()))),
                Step.prompt(
                        "lease in stream order",
                        1,
                        () -> with(_ -> true, each -> lease(each, each.buffer().leaseInStreamOrder()))),
                Step.prompt("let go", 7, this::letGo));
    }

    private boolean isOfTheDevice(Handle handle) {
        return handle.block().place != Block.Place.PAGEABLE;
    }

    private boolean with(Predicate<Handle> fits, Consumer<Handle> step) {
        Optional<Handle> handle = world.pick(world.handles, fits);
        handle.ifPresent(step);
        return handle.isPresent();
    }

    private void export(Handle handle) {
        try (Tensor tensor = handle.buffer().tensor(DataType.UINT8, handle.length())) {
            ManagedTensor export = tensor.toDlpack(world.pick(List.of(Abi.values())));
            hold("export", handle, export.descriptor().address(), export::close);
        }
    }

    /** The consumer overwrites the bytes by their address. Nothing tells Hotbay so, or waits, but the export itself. */
    private void exportToStream(Handle handle) {
        Lane lane = world.lane();
        long address;
        try (Tensor tensor = handle.buffer().tensor(DataType.UINT8, handle.length())) {
            ManagedTensor export = tensor.toDlpack(Abi.VERSIONED, lane.stream);
            address = export.descriptor().address();
            hold("export", handle, address, export::close);
        }
        world.jobs.forEach(lane::mayReport);
        Holder export = world.holders.getLast();
        if (!world.holdups.any()) {
            world.note("(a slow consumer)");
            lane.stream.waitFor(Completion.of(world.holdups.add()));
        }
        byte value = Secrets.byteFor(handle.block(), world.random);
        try (Buffer consumers =
                world.wrap(address, handle.length(), handle.buffer().kind())) {
            lane.track(lane.stream.fill(consumers, value), null);
            handle.cells().fill(value);
        }
        if (world.oneIn(2)) {
            world.note("(deleted at once)");
            export.close(world);
        }
        world.pick(world.lanes, other -> other != lane).ifPresent(other -> {
            world.note("then on", other);
            TransferSteps.copyFrom(world, other, handle);
        });
    }

    private void lend(Handle handle) {
        Loan loan = handle.buffer().borrow();
        hold("loan", handle, () -> loan.segment().toArray(ValueLayout.JAVA_BYTE), loan::close);
    }

    private void lease(Handle handle, Lease lease) {
        hold("lease", handle, handle.buffer().address(), lease::close);
    }

    private void hold(String sort, Handle handle, long address, Runnable release) {
        MemoryKind kind = handle.buffer().kind();
        hold(sort, handle, () -> world.peek(address, handle.length(), kind), release);
    }

    private void hold(String sort, Handle handle, Supplier<byte @Nullable []> read, Runnable release) {
        String name = world.name(sort);
        world.note(handle, "as", name);
        world.holders.add(new Holder(
                name,
                null,
                List.of(handle.claim().share()),
                () -> handle.cells().check(read.get()),
                release));
    }

    private boolean letGo() {
        if (world.holders.size() < 3) {
            return false;
        }
        Holder holder = world.pick(world.holders);
        world.note(holder.name());
        holder.close(world);
        return true;
    }
}
