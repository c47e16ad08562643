package dev.hotbay.shared.descriptor;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;

/** The C library's file calls and their constants, on 64-bit Linux. */
@CHeader({"fcntl.h", "stdio.h", "sys/file.h", "sys/mman.h", "sys/stat.h", "unistd.h"})
public final class Libc {
    private static final String ARCH = System.getProperty("os.arch", "");
    private static final boolean ARM = ARCH.equals("aarch64");
    private static final boolean POWER = ARCH.startsWith("ppc");

    public static final int O_RDONLY = 0;
    public static final int O_RDWR = 0x2;
    public static final int O_CREAT = 0x40;
    public static final int O_EXCL = 0x80;
    public static final int O_NONBLOCK = 0x800;
    public static final int O_CLOEXEC = 0x80000;
    public static final int O_DIRECT = ARM ? 0x10000 : POWER ? 0x20000 : 0x4000;
    public static final int O_DIRECTORY = ARM || POWER ? 0x4000 : 0x10000;
    public static final int O_TMPFILE = 0x400000 | O_DIRECTORY;
    public static final int SEEK_CUR = 1;
    public static final int SEEK_END = 2;
    public static final int LOCK_EX = 2;
    public static final int LOCK_NB = 4;
    public static final int LOCK_UN = 8;
    public static final int PROT_NONE = 0;
    public static final int MAP_SHARED = 1;
    public static final int AT_FDCWD = -100;
    public static final int AT_SYMLINK_FOLLOW = 0x400;
    public static final int AT_EMPTY_PATH = 0x1000;
    public static final int STATX_BLOCKS = 0x400;

    public static final CFunction OPEN = CFunction.of("open", JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT);
    public static final CFunction CLOSE = CFunction.of("close", JAVA_INT, JAVA_INT);
    public static final CFunction LSEEK = CFunction.of("lseek", JAVA_LONG, JAVA_INT, JAVA_LONG, JAVA_INT);
    public static final CFunction PREAD = CFunction.of("pread", JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_LONG);
    public static final CFunction PWRITE = CFunction.of("pwrite", JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_LONG);
    public static final CFunction FSYNC = CFunction.of("fsync", JAVA_INT, JAVA_INT);
    public static final CFunction FLOCK = CFunction.of("flock", JAVA_INT, JAVA_INT, JAVA_INT);
    public static final CFunction FALLOCATE =
            CFunction.of("fallocate", JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG);
    public static final CFunction STATX =
            CFunction.of("statx", JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT, JAVA_INT, ADDRESS);
    public static final CFunction LINKAT =
            CFunction.of("linkat", JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT, ADDRESS, JAVA_INT);
    public static final CFunction RENAME = CFunction.of("rename", JAVA_INT, ADDRESS, ADDRESS);
    public static final CFunction UNLINK = CFunction.of("unlink", JAVA_INT, ADDRESS);
    public static final CFunction MMAP =
            CFunction.of("mmap", ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG);
    public static final CFunction MUNMAP = CFunction.of("munmap", JAVA_INT, ADDRESS, JAVA_LONG);
    public static final CFunction MINCORE = CFunction.of("mincore", JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS);
    public static final CFunction FCHMOD = CFunction.of("fchmod", JAVA_INT, JAVA_INT, JAVA_INT);

    private Libc() {}
}
