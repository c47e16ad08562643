package dev.hotbay.storage.internal;

import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Memory;
import dev.hotbay.ffm.Errno;
import dev.hotbay.storage.Storage.Mode;
import dev.hotbay.storage.Storage.Option;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.Submission;
import dev.hotbay.storage.internal.posix.Descriptor;
import dev.hotbay.storage.internal.posix.Direction;
import dev.hotbay.storage.internal.posix.Posix;
import dev.hotbay.storage.internal.posix.Replacement;
import dev.hotbay.storage.internal.transfer.Extents;
import dev.hotbay.storage.internal.transfer.IoQueue;
import dev.hotbay.storage.internal.transfer.Mover;
import dev.hotbay.storage.internal.transfer.Transfer;
import dev.hotbay.storage.internal.transfer.TransferEvent;
import dev.hotbay.storage.internal.transfer.TransferProgress;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Checks what is asked of a file, and gathers what each transfer must hold. */
final class OpenFile implements StorageFile {
    private static final long BOUNCE_BYTES = 256 << 10;

    private final Mode mode;
    private final boolean exclusive;
    private final IoQueue queue;
    private final Set<OpenFile> openFiles;
    private final @Nullable Replacement replacement;
    private final Descriptor descriptor;
    private final Router router;
    private final Lease owner = Lease.of(this::release);
    private final AtomicInteger unfinishedWrites = new AtomicInteger();
    private final AtomicBoolean committing = new AtomicBoolean();
    private volatile @Nullable Lease adoption;

    OpenFile(Path path, Mode mode, List<Option> options, IoQueue queue, Router.Paths paths, Set<OpenFile> openFiles) {
        if (Files.isDirectory(path)) {
            throw Posix.failure("open", path, Errno.EISDIR);
        }
        this.exclusive = options.contains(Option.EXCLUSIVE);
        if (exclusive && mode == Mode.REPLACE) {
            throw new IllegalArgumentException(
                    "A replacement is a new file that nobody else can open, so its lock would"
                            + " keep nobody out. Lock a file that stays, such as one beside " + Posix.show(path) + ".");
        }
        this.mode = mode;
        this.queue = queue;
        this.openFiles = openFiles;
        this.replacement = mode == Mode.REPLACE ? new Replacement(path) : null;
        this.descriptor = replacement != null ? replacement.descriptor() : Descriptor.open(path, mode != Mode.READ);
        if (exclusive) {
            try {
                descriptor.lock();
            } catch (RuntimeException e) {
                descriptor.close();
                throw e;
            }
        }
        this.router = new Router(descriptor, mode != Mode.READ, options.contains(Option.UNCACHED), paths);
    }

    void joinScope(Scope scope) {
        openFiles.add(this);
        try {
            adoption = scope.adopt(this);
            queue.checkRunning();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    @Override
    public Path path() {
        return descriptor.path();
    }

    @Override
    public long size() {
        try (Lease _ = hold()) {
            return descriptor.size();
        }
    }

    @Override
    public Submission read(long position, Memory target) {
        return start(Direction.READ, whole(position, target), target);
    }

    @Override
    public Submission read(long position, Memory target, DeviceStream stream) {
        return enqueue(Direction.READ, whole(position, target), target, stream);
    }

    @Override
    public Submission read(List<Extent> extents, Buffer target) {
        return start(Direction.READ, extents, target);
    }

    @Override
    public Submission read(List<Extent> extents, Buffer target, DeviceStream stream) {
        return enqueue(Direction.READ, extents, target, stream);
    }

    @Override
    public void readFully(long position, MemorySegment target) {
        moveNow(Direction.READ, position, target);
    }

    @Override
    public Submission write(long position, Memory source) {
        return start(Direction.WRITE, whole(position, source), source);
    }

    @Override
    public Submission write(long position, Memory source, DeviceStream stream) {
        return enqueue(Direction.WRITE, whole(position, source), source, stream);
    }

    @Override
    public Submission write(List<Extent> extents, Buffer source) {
        return start(Direction.WRITE, extents, source);
    }

    @Override
    public Submission write(List<Extent> extents, Buffer source, DeviceStream stream) {
        return enqueue(Direction.WRITE, extents, source, stream);
    }

    @Override
    public void writeFully(long position, MemorySegment source) {
        moveNow(Direction.WRITE, position, source);
    }

    @Override
    public void preallocate(long byteSize) {
        checkAllowed(Direction.WRITE, false);
        Extents.checkInFile(0, byteSize);
        try (Lease _ = hold()) {
            descriptor.preallocate(byteSize);
        }
    }

    @Override
    public void force() {
        try (Lease _ = hold()) {
            descriptor.sync();
            if (mode == Mode.WRITE) {
                Descriptor.syncFolderOf(path());
            }
        }
    }

    @Override
    public void commit() {
        try (Lease _ = hold()) {
            if (replacement == null) {
                throw new IllegalStateException("The " + this + " was not opened as a replacement.");
            }
            if (unfinishedWrites.get() > 0) {
                throw new IllegalStateException(
                        "The " + this + " cannot be committed: a write to it has failed, or has not yet ended.");
            }
            // Closed first, so that there is no second try: after a failed fsync, the next may succeed with data lost.
            if (!committing.compareAndSet(false, true)) {
                throw new IllegalStateException("The " + this + " is closed.");
            }
            close();
            replacement.commit();
        }
    }

    @Override
    public void close() {
        owner.close();
        openFiles.remove(this);
        Lease adopted = adoption;
        if (adopted != null) {
            adopted.close();
        }
    }

    @Override
    public String toString() {
        return "file " + Posix.show(path());
    }

    private static List<Extent> whole(long position, Memory memory) {
        return List.of(new Extent(position, 0, memory.byteSize()));
    }

    private static List<Extent> checked(Direction direction, List<Extent> given, Memory memory) {
        List<Extent> extents = Extents.checked(given, memory.byteSize());
        if (direction == Direction.WRITE && extents.size() > 1) {
            Extents.checkApartInFile(extents);
        }
        return extents;
    }

    private Submission start(Direction direction, List<Extent> given, Memory memory) {
        List<Extent> extents = checked(direction, given, memory);
        return admit(direction, memory, memory).start(extents);
    }

    private Submission enqueue(Direction direction, List<Extent> given, Memory memory, DeviceStream stream) {
        List<Extent> extents = checked(direction, given, memory);
        if (stream.isCapturing()) {
            throw new IllegalStateException("File I/O cannot be captured. Do it before or after the capture.");
        }
        if (!memory.kind().isHostAccessible() && !memory.device().equals(stream.device())) {
            throw new IllegalArgumentException(
                    "The memory is on " + memory.device().id() + ", and the stream on "
                            + stream.device().id() + ".");
        }
        checkAllowed(direction, memory.isReadOnly());
        List<Buffer> parts = new ArrayList<>();
        try {
            // The stream hears of exactly these bytes, so that one page's failure does not spread to its whole pool.
            List<? extends Memory> touched = List.of(memory);
            if (memory instanceof Buffer buffer
                    && (extents.size() != 1 || extents.getFirst().byteSize() < buffer.byteSize())) {
                Extents.coveredInMemory(extents)
                        .forEach(part -> parts.add(buffer.slice(part.offset(), part.byteSize())));
                touched = parts;
            }
            List<Leasable> named = touched.stream()
                    .map(part -> direction == Direction.READ ? part.forWriting() : part.forReading())
                    .toList();
            // The stream orders the transfer after an earlier owner's work on the block, so nothing waits for that
            // here.
            return admit(direction, memory, memory::leaseInStreamOrder).enqueue(extents, named, stream);
        } finally {
            parts.forEach(Buffer::close);
        }
    }

    private Transfer admit(Direction direction, Memory memory, Leasable access) {
        checkAllowed(direction, memory.isReadOnly());
        if (!memory.isContiguous()) {
            throw new IllegalArgumentException("File I/O needs contiguous memory. Copy the tensor to a dense one.");
        }
        var holds = new Holds(direction, memory.device().id());
        queue.enter();
        try {
            holds.file = hold();
            Lease held = access.lease();
            holds.memory = held;
            Mover mover = router.moverFor(memory, held, direction);
            if (direction == Direction.WRITE) {
                unfinishedWrites.incrementAndGet();
            }
            return new Transfer(queue, mover, holds);
        } catch (RuntimeException | Error e) {
            holds.release();
            throw e;
        }
    }

    /** Goes through a buffer of its own, as another thread could free a segment in the middle of a system call. */
    private void moveNow(Direction direction, long position, MemorySegment segment) {
        checkAllowed(direction, segment.isReadOnly());
        Extents.checkInFile(position, segment.byteSize());
        try (Lease _ = hold();
                Arena arena = Arena.ofConfined()) {
            int writes = direction == Direction.WRITE ? 1 : 0;
            unfinishedWrites.addAndGet(writes);
            MemorySegment bounce = arena.allocate(Math.min(segment.byteSize(), BOUNCE_BYTES));
            for (long done = 0; done < segment.byteSize(); done += BOUNCE_BYTES) {
                long size = Math.min(segment.byteSize() - done, BOUNCE_BYTES);
                if (direction == Direction.WRITE) {
                    MemorySegment.copy(segment, done, bounce, 0, size);
                }
                descriptor.moveAll(direction, bounce.address(), size, position + done);
                if (direction == Direction.READ) {
                    MemorySegment.copy(bounce, 0, segment, done, size);
                }
            }
            // The C heap must not hand an isolated scope's bytes on.
            bounce.fill((byte) 0);
            unfinishedWrites.addAndGet(-writes);
        }
    }

    private void checkAllowed(Direction direction, boolean memoryIsReadOnly) {
        if (direction == Direction.READ && memoryIsReadOnly) {
            throw new IllegalArgumentException("A file cannot be read into read-only memory.");
        }
        if (direction == Direction.WRITE && mode == Mode.READ) {
            throw new IllegalStateException("The " + this + " was opened for reading only.");
        }
    }

    private Lease hold() {
        queue.checkRunning();
        if (!owner.isOpen()) {
            throw new IllegalStateException("The " + this + " is closed.");
        }
        return owner.share();
    }

    private void release() {
        router.close();
        if (exclusive) {
            descriptor.unlock();
        }
        descriptor.close();
        if (replacement != null) {
            replacement.discard();
        }
    }

    /** What one transfer holds: a place in the queue, this file and the memory. */
    private final class Holds implements Transfer.Ending {
        private final Direction direction;
        private final String device;
        private final TransferEvent event = new TransferEvent();
        private @Nullable Lease file;
        private @Nullable Lease memory;

        Holds(Direction direction, String device) {
            this.direction = direction;
            this.device = device;
            event.begin();
        }

        @Override
        public void ended(TransferProgress progress, @Nullable Throwable failure) {
            // A failed write stays counted for good, which keeps a replacement from being committed.
            if (direction == Direction.WRITE && failure == null) {
                unfinishedWrites.decrementAndGet();
            }
            release();
            router.count(device, direction, progress, failure != null && !(failure instanceof CancellationException));
            event.report(path(), direction, device, progress, failure);
        }

        /** A refused write stays counted too, as the replacement would lack its bytes. */
        @Override
        public void refused() {
            release();
        }

        void release() {
            try (Lease _ = file;
                    Lease _ = memory) {
                queue.leave();
            }
        }
    }
}
