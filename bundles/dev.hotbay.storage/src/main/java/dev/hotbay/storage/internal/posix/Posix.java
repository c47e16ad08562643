package dev.hotbay.storage.internal.posix;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.hotbay.core.DiskFullException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.Errno;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.descriptor.Libc;
import dev.hotbay.shared.text.Text;
import dev.hotbay.storage.StorageException;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.HexFormat;

/** Makes system calls, and turns their errors into exceptions. */
public final class Posix {
    private static final NativeLibrary LIBC = NativeLibrary.process();

    private Posix() {}

    /** Returns the result, or the negated errno. A call that a signal cuts short is made again. */
    static long call(CFunction function, long... arguments) {
        long result;
        do {
            result = LIBC.function(function).callOrErrno(arguments);
        } while (result == -Errno.EINTR);
        return result;
    }

    /** Linux lets go of the descriptor even when it reports an error, so this is never repeated. */
    static void close(int descriptor) {
        LIBC.function(Libc.CLOSE).callOrErrno(descriptor);
    }

    static long check(long result, String operation, Path file) {
        if (result < 0) {
            throw failure(operation, file, (int) -result);
        }
        return result;
    }

    public static HotbayException failure(String operation, Path file, int errno) {
        String remedy = switch (errno) {
            case Errno.ENOSPC, Errno.EDQUOT -> " Free some space, or write to another file system.";
            case Errno.ENOENT, Errno.ENOTDIR -> " Check the path.";
            case Errno.EACCES, Errno.EPERM -> " Check the permissions of the file and its folders.";
            case Errno.EMFILE -> " Close some files, or raise ulimit -n.";
            case Errno.EISDIR, Errno.ESPIPE -> " Name a regular file.";
            case Errno.EOPNOTSUPP -> " Do without that, or use a file system that has it, such as ext4 or XFS.";
            default -> "";
        };
        String message = operation + " of " + show(file) + " failed with code " + errno + " (" + Errno.describe(errno)
                + ")." + remedy;
        return isDiskFull(errno) ? new DiskFullException(message, errno) : new StorageException(message, errno);
    }

    public static boolean isDiskFull(int errno) {
        return errno == Errno.ENOSPC || errno == Errno.EDQUOT;
    }

    public static String show(Path file) {
        return Text.printable(file.toString());
    }

    /** The path as a C string. Only its URI spells out the very bytes of a name, whatever the locale. */
    static Scratch name(Path file) {
        if (!file.getFileSystem().equals(FileSystems.getDefault())) {
            throw new IllegalArgumentException(show(file) + " is not on the default file system.");
        }
        String escaped = file.toUri().getRawPath();
        Scratch name = Scratch.take(escaped.length() + 1L);
        long length = 0;
        for (int at = 0; at < escaped.length(); at++) {
            int next = escaped.charAt(at);
            if (next == '%') {
                next = HexFormat.fromHexDigits(escaped, at + 1, at + 3);
                at += 2;
            }
            name.segment().set(JAVA_BYTE, length++, (byte) next);
        }
        return name;
    }
}
