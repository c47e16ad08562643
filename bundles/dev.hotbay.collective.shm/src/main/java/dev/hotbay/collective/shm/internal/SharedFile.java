package dev.hotbay.collective.shm.internal;

import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.Errno;
import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.descriptor.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/**
 * An open file of shared memory. It is made without a name, so that the kernel frees it with its last user, however
 * that one ends; and with all its pages, so that a full file system is an error now and not a SIGBUS later.
 */
final class SharedFile implements AutoCloseable {
    private static final NativeFunction OPEN = libc(Libc.OPEN);
    private static final NativeFunction CLOSE = libc(Libc.CLOSE);
    private static final NativeFunction FCNTL = libc(SharedFileAbi.FCNTL);
    private static final NativeFunction POSIX_FALLOCATE = libc(SharedFileAbi.POSIX_FALLOCATE);

    private final int descriptor;

    /** Takes over an open file. */
    SharedFile(int descriptor) {
        this.descriptor = descriptor;
    }

    static SharedFile createUnnamed(Path folder, long bytes) {
        return open(folder, Libc.O_TMPFILE).reserve(folder, bytes);
    }

    /** For ranks that cannot see each other's descriptors. The caller deletes the name. */
    static SharedFile createNamed(Path file, long bytes) {
        return open(file, Libc.O_CREAT | Libc.O_EXCL).reserve(file.resolveSibling("."), bytes);
    }

    static SharedFile open(Path file) {
        return open(file, 0);
    }

    int descriptor() {
        return descriptor;
    }

    /** Where the user's other processes can open this file, for as long as it is open here. */
    Path path() {
        try {
            // Not by this process's own id, which /proc may know another process by.
            return Path.of("/proc/self").toRealPath().resolve("fd/" + descriptor);
        } catch (IOException e) {
            throw new CollectiveException("Cannot share memory: " + e + ". Check that /proc is mounted.");
        }
    }

    /** Maps the whole file until the arena closes, whether or not the file stays open. */
    MemorySegment map(Arena arena) {
        try (FileChannel channel = FileChannel.open(Path.of("/proc/self/fd/" + descriptor), READ, WRITE)) {
            return channel.map(FileChannel.MapMode.READ_WRITE, 0, channel.size(), arena);
        } catch (IOException e) {
            // The JDK gives no errno. Opening a file that is open already, and mapping it, fail for lack of resources.
            throw new CollectiveException(
                    "Cannot map shared memory: " + e + ". Check that /proc is mounted, and the limits on open files and"
                            + " mappings.",
                    e instanceof NoSuchFileException ? Errno.ENOENT : Errno.ENOMEM);
        }
    }

    /** Locks the rank's byte of the file. The kernel unlocks it when this file is closed, or its process dies. */
    void markAlive(int rank) {
        lock(SharedFileAbi.F_OFD_SETLK, rank);
    }

    boolean isAlive(int rank) {
        return lock(SharedFileAbi.F_OFD_GETLK, rank) != SharedFileAbi.F_UNLCK;
    }

    @Override
    public void close() {
        CLOSE.call(descriptor);
    }

    private short lock(int command, int rank) {
        try (Scratch flock = Scratch.take(SharedFileAbi.FLOCK_BYTES)) {
            flock.segment().set(JAVA_SHORT, SharedFileAbi.FLOCK_TYPE, SharedFileAbi.F_WRLCK);
            flock.setLong(SharedFileAbi.FLOCK_START, rank);
            flock.setLong(SharedFileAbi.FLOCK_LENGTH, 1);
            check("fcntl on shared memory", FCNTL.callOrErrno(descriptor, command, flock.address()));
            return flock.segment().get(JAVA_SHORT, SharedFileAbi.FLOCK_TYPE);
        }
    }

    private SharedFile reserve(Path folder, long bytes) {
        long free = freeBytes(folder);
        long errno = bytes > free ? Errno.ENOSPC : Errno.EINTR;
        while (errno == Errno.EINTR) {
            errno = POSIX_FALLOCATE.call(descriptor, 0, bytes);
        }
        if (errno != 0) {
            close();
            throw new CollectiveException(
                    "Shared memory needs " + bytes + " bytes in " + folder.normalize() + ", which has " + free
                            + " bytes free (" + Errno.describe(errno) + "). Enlarge it (for Docker, --shm-size), or set"
                            + " collective.shm.folder to another memory file system.",
                    (int) errno);
        }
        return this;
    }

    private static long freeBytes(Path folder) {
        // A file system without a limit has a size of 0.
        return folder.toFile().getTotalSpace() == 0 && Files.isDirectory(folder)
                ? Long.MAX_VALUE
                : folder.toFile().getUsableSpace();
    }

    private static SharedFile open(Path path, int flags) {
        try (Scratch name = Scratch.of(path.toString())) {
            long result =
                    OPEN.callOrErrno(name.address(), Libc.O_RDWR | Libc.O_CLOEXEC | flags, SharedFileAbi.OWNER_ONLY);
            return new SharedFile((int) check("open of " + path, result));
        }
    }

    private static long check(String what, long result) {
        if (result < 0) {
            String remedy = -result == Errno.EMFILE || -result == Errno.ENFILE
                    ? "Close some files or raise ulimit -n, and try again."
                    : "All ranks must run as one user, who can write in the folder that collective.shm.folder names.";
            throw new CollectiveException(
                    what + " failed with code " + -result + " (" + Errno.describe(result) + "). " + remedy,
                    (int) -result);
        }
        return result;
    }

    private static NativeFunction libc(CFunction declaration) {
        return NativeLibrary.process().function(declaration);
    }
}
