package dev.hotbay.storage.internal.posix;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.Errno;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.descriptor.Libc;
import dev.hotbay.storage.StorageException;
import java.io.File;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * An open file descriptor. Unlike a {@code FileChannel}, it survives the interrupt of a thread that uses it.
 *
 * @param path what messages call the file
 */
public record Descriptor(int number, Path path) implements AutoCloseable {
    /** Read and write for everyone, less the umask. */
    static final int DEFAULT_PERMISSIONS = 0666;

    // Unlike struct stat, struct statx is laid out alike on every architecture. It counts blocks of 512 bytes.
    private static final long STATX_BYTES = 256;
    private static final long STX_BLOCKS_OFFSET = 48;

    /** Returns the descriptor's number, or the negated errno. */
    static long tryOpen(Path path, int flags, int permissions) {
        try (Scratch name = Posix.name(path)) {
            return Posix.call(Libc.OPEN, name.address(), flags | Libc.O_CLOEXEC, permissions);
        }
    }

    /** Opens a file that has positions. Without O_NONBLOCK, opening a pipe would wait for its other end. */
    public static Descriptor open(Path path, boolean writable) {
        int flags = writable ? Libc.O_RDWR | Libc.O_CREAT : Libc.O_RDONLY;
        long number = Posix.check(tryOpen(path, flags | Libc.O_NONBLOCK, DEFAULT_PERMISSIONS), "open", path);
        long position = Posix.call(Libc.LSEEK, number, 0, Libc.SEEK_CUR);
        if (position < 0) {
            Posix.close((int) number);
            throw Posix.failure("open", path, (int) -position);
        }
        return new Descriptor((int) number, path);
    }

    /** Makes the names in a file's folder durable. */
    public static void syncFolderOf(Path file) {
        try (Descriptor folder = openFolderOf(file)) {
            if (folder != null) {
                folder.syncFolder();
            }
        }
    }

    /** Returns null for a folder that may be written but not read, which cannot be synced. */
    static @Nullable Descriptor openFolderOf(Path file) {
        Path folder = folderOf(file);
        long number = tryOpen(folder, Libc.O_RDONLY | Libc.O_DIRECTORY, 0);
        return number == -Errno.EACCES ? null : new Descriptor((int) Posix.check(number, "open", folder), folder);
    }

    /** Some file systems sync no folders, which is no error. */
    void syncFolder() {
        long result = Posix.call(Libc.FSYNC, number);
        Posix.check(result == -Errno.EINVAL ? 0 : result, "fsync", path);
    }

    static Path folderOf(Path file) {
        return file.toAbsolutePath().resolveSibling(".");
    }

    /** Opens this very file once more, past the page cache, even if another has taken its name. */
    public Descriptor reopenDirect(boolean writable) {
        long direct = tryOpen(link(), (writable ? Libc.O_RDWR : Libc.O_RDONLY) | Libc.O_DIRECT, 0);
        return new Descriptor((int) Posix.check(direct, "open with O_DIRECT", path), path);
    }

    public Path link() {
        return Path.of("/proc/self/fd", Integer.toString(number));
    }

    public long size() {
        return Posix.check(Posix.call(Libc.LSEEK, number, 0, Libc.SEEK_END), "lseek", path);
    }

    /** Moves as many of the bytes as the system will in one call, and at least one. */
    public long moveSome(Direction direction, long address, long byteSize, long position) {
        CFunction function = direction == Direction.READ ? Libc.PREAD : Libc.PWRITE;
        long moved = Posix.check(Posix.call(function, number, address, byteSize, position), function.name(), path);
        if (moved == 0) {
            throw stalled(direction, position);
        }
        return moved;
    }

    public void moveAll(Direction direction, long address, long byteSize, long position) {
        for (long done = 0; done < byteSize; ) {
            done += moveSome(direction, address + done, byteSize - done, position + done);
        }
    }

    /** The error for a call that moved nothing. */
    public StorageException stalled(Direction direction, long position) {
        long size = size();
        if (direction == Direction.READ && size <= position) {
            return new StorageException("The read of " + Posix.show(path) + " met the end of the file, which has "
                    + size + " bytes. It is shorter than the range asked for, or was truncated meanwhile.");
        }
        return new StorageException("The " + direction + " of " + Posix.show(path) + " stopped making progress at byte "
                + position + ". Check the file system.");
    }

    /** Unlike a POSIX record lock, this one excludes the same process too, and survives the close of another descriptor. */
    public void lock() {
        long result = Posix.call(Libc.FLOCK, number, Libc.LOCK_EX | Libc.LOCK_NB);
        if (result == -Errno.EAGAIN) {
            throw new StorageException(
                    Posix.show(path) + " cannot be opened exclusively: this process or another has its lock. Close it"
                            + " there, or name another file. lslocks shows who has it.",
                    Errno.EAGAIN);
        }
        Posix.check(result, "flock", path);
    }

    /** Closing would not be enough while a child that is being started still has a copy of the descriptor. */
    public void unlock() {
        Posix.call(Libc.FLOCK, number, Libc.LOCK_UN);
    }

    public void preallocate(long byteSize) {
        // A call that runs out of room keeps what it got, which would leave the disk full for everyone.
        File disk = link().toFile();
        long lacking = byteSize - Math.min(size(), allocatedBytes());
        if (disk.getTotalSpace() > 0 && lacking > disk.getUsableSpace()) {
            throw Posix.failure("preallocation of " + byteSize + " bytes", path, Errno.ENOSPC);
        }
        if (byteSize > 0) {
            Posix.check(Posix.call(Libc.FALLOCATE, number, 0, 0, byteSize), "fallocate", path);
        }
    }

    /** The disk space that it takes, which for a sparse file is less than its size. Its size if Linux will not tell. */
    public long allocatedBytes() {
        try (Scratch status = Scratch.take(STATX_BYTES + 1)) {
            long emptyName = status.address() + STATX_BYTES;
            long result =
                    Posix.call(Libc.STATX, number, emptyName, Libc.AT_EMPTY_PATH, Libc.STATX_BLOCKS, status.address());
            return result < 0 ? size() : status.getLong(STX_BLOCKS_OFFSET) * 512;
        }
    }

    public void sync() {
        Posix.check(Posix.call(Libc.FSYNC, number), "fsync", path);
    }

    @Override
    public void close() {
        Posix.close(number);
    }
}
