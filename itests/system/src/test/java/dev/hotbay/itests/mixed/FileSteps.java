package dev.hotbay.itests.mixed;

import dev.hotbay.core.Completion;
import dev.hotbay.device.Buffer;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.StorageFile.Extent;
import dev.hotbay.storage.Submission;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/** Reads and writes two files, one of them for isolated scopes' bytes. */
final class FileSteps implements AutoCloseable {
    private static final int SIZE = 48 << 10;

    private final World world;
    private final List<Open> files = new ArrayList<>();

    FileSteps(World world) {
        this.world = world;
        files.add(open("plain", false));
        files.add(open("secret", world.installation.platform.showsLeaks()));
    }

    List<Step> steps() {
        return List.of(
                Step.prompt("read a file", 5, () -> transfer(false, this::queueRead)),
                Step.prompt("read past a file's end", 3, () -> transfer(false, this::queueFailingRead)),
                Step.prompt("write a file", 5, () -> transfer(true, this::queueWrite)),
                Step.waiting("read a file at once", 2, () -> transfer(false, this::read)),
                Step.waiting("write a file at once", 2, () -> transfer(true, this::write)),
                Step.prompt("scatter from a file", 3, () -> transfer(false, scattered(false, true))),
                Step.prompt("gather into a file", 3, () -> transfer(true, scattered(true, true))),
                Step.waiting("scatter from a file at once", 1, () -> transfer(false, scattered(false, false))),
                Step.waiting("gather into a file at once", 1, () -> transfer(true, scattered(true, false))),
                Step.prompt("cancel a read", 4, () -> transfer(false, this::queueCancelledRead)),
                Step.waiting("preallocate a file", 1, this::preallocate));
    }

    @Override
    public void close() {
        files.forEach(open -> open.file().close());
    }

    private Open open(String name, boolean secret) {
        var block = new Block(name, Block.Place.FILE, SIZE, secret);
        block.showsLeaks = world.installation.platform.showsLeaks();
        Cells all = block.cells(0, SIZE);
        byte[] bytes = Secrets.bytesFor(block, SIZE, world.random);
        all.set(bytes);
        Path path = world.installation.folder.resolve(name);
        try {
            Files.deleteIfExists(path);
            Files.write(path, bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        world.checks.add(() -> all.check(contents(path)));
        Storage storage = world.installation.hotbay.service(Storage.class);
        Storage.Option[] options = world.oneIn(2) ? Storage.Option.values() : new Storage.Option[0];
        return new Open(storage.open(path, Storage.Mode.WRITE, world.services, options), block);
    }

    private static byte[] contents(Path path) {
        try {
            return Files.readAllBytes(path);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean transfer(boolean writing, Transfer transfer) {
        Open open = world.pick(files);
        Handle handle = world.pick(
                        world.handles,
                        each -> each.mayBeStaged()
                                && (writing
                                        ? Secrets.mayFlow(each.block(), open.block())
                                        : Secrets.mayFlow(open.block(), each.block())))
                .orElse(null);
        if (handle == null) {
            return false;
        }
        int length = Region.length(world, Math.min(SIZE, handle.length()));
        int position = world.random.nextInt(SIZE - length + 1) & (world.oneIn(2) ? -1 : -4096);
        Cells range = open.block().cells(position, length);
        world.note(range);
        try (Region region = Region.dense(world, handle, length)) {
            return transfer.run(open.file(), position, range, region);
        }
    }

    private boolean queueRead(StorageFile file, int position, Cells range, Region target) {
        Lane lane = world.lane();
        return lane.queueAllOrNothing(
                Effect.copy(range, target.cells()), null, () -> file.read(position, target.memory(), lane.stream));
    }

    private boolean queueFailingRead(StorageFile file, int position, Cells range, Region target) {
        Lane lane = world.lane();
        int tooLate = SIZE - world.random.nextInt(target.length());
        return lane.queueAllOrNothing(
                Effect.copy(range, target.cells()),
                new Fault(StorageException.class, true),
                () -> file.read(tooLate, target.memory(), lane.stream));
    }

    private boolean queueWrite(StorageFile file, int position, Cells range, Region source) {
        Lane lane = world.lane();
        return lane.queueAllOrNothing(
                Effect.copy(source.cells(), range), null, () -> file.write(position, source.memory(), lane.stream));
    }

    /** Only behind a closed gate is it certain that the read has not begun. */
    private boolean queueCancelledRead(StorageFile file, int position, Cells range, Region target) {
        Lane lane = world.lane();
        return !lane.gate.isDone()
                && !world.upheaval.hasBegun()
                && lane.queueAllOrNothing(
                        Effect.copy(range, target.cells()), new Fault(CancellationException.class, false), () -> {
                            Submission read = file.read(position, target.memory(), lane.stream);
                            read.cancel();
                            return read;
                        });
    }

    /** Moves some pieces of the range, which lie in the opposite order in memory. */
    private Transfer scattered(boolean writing, boolean queued) {
        return (file, position, range, region) -> {
            int length = region.length();
            List<Extent> extents = new ArrayList<>();
            for (int at = 0; at < length; ) {
                int size = 1 + world.random.nextInt(Math.min(length - at, 1 + length / 3));
                if (extents.isEmpty() || !world.oneIn(3)) {
                    extents.add(new Extent(position + (long) at, length - at - size, size));
                }
                at += size;
            }
            world.note(extents);
            Cells inFile = select(range, extents, extent -> extent.position() - position);
            Cells inMemory = select(region.cells(), extents, Extent::offset);
            Cells source = writing ? inMemory : inFile;
            Cells target = writing ? inFile : inMemory;
            var buffer = (Buffer) region.memory();
            if (!queued) {
                return atOnce(source, target, () -> writing ? file.write(extents, buffer) : file.read(extents, buffer));
            }
            Lane lane = world.lane();
            return lane.queueAllOrNothing(
                    Effect.copy(source, target),
                    null,
                    () -> writing ? file.write(extents, buffer, lane.stream) : file.read(extents, buffer, lane.stream));
        };
    }

    private static Cells select(Cells all, List<Extent> extents, ToLongFunction<Extent> start) {
        return new Cells(
                all.block,
                extents.stream()
                        .flatMapToInt(extent -> {
                            int from = (int) start.applyAsLong(extent);
                            return Arrays.stream(all.offsets, from, from + (int) extent.byteSize());
                        })
                        .toArray());
    }

    /** It must change neither the bytes nor the size, whatever is being written. */
    private boolean preallocate() {
        world.pick(files).file().preallocate(world.random.nextInt(SIZE + 1));
        return true;
    }

    private boolean read(StorageFile file, int position, Cells range, Region target) {
        return atOnce(range, target.cells(), () -> file.read(position, target.memory()));
    }

    private boolean write(StorageFile file, int position, Cells range, Region source) {
        return atOnce(source.cells(), range, () -> file.write(position, source.memory()));
    }

    private boolean atOnce(Cells source, Cells target, Supplier<Completion> call) {
        world.settle(source.block);
        world.settle(target.block);
        target.fill(Block.UNKNOWN);
        call.get().await();
        target.set(source.get());
        return true;
    }

    private record Open(StorageFile file, Block block) {}

    private interface Transfer {
        boolean run(StorageFile file, int position, Cells range, Region region);
    }
}
