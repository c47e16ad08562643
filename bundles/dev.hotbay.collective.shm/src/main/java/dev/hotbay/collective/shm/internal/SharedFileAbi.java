package dev.hotbay.collective.shm.internal;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.CName;

/** What a shared file needs of the C library beyond the common calls: its mode, its room and locks on its bytes. */
@CHeader({"fcntl.h", "sys/stat.h", "unistd.h"})
final class SharedFileAbi {
    @CName("S_IRUSR | S_IWUSR")
    static final int OWNER_ONLY = 0x180;

    static final int F_OFD_GETLK = 36;
    static final int F_OFD_SETLK = 37;
    static final short F_WRLCK = 1;
    static final short F_UNLCK = 2;

    @CName("sizeof(struct flock)")
    static final int FLOCK_BYTES = 32;

    @CName("__builtin_offsetof(struct flock, l_type)")
    static final int FLOCK_TYPE = 0;

    @CName("__builtin_offsetof(struct flock, l_start)")
    static final int FLOCK_START = 8;

    @CName("__builtin_offsetof(struct flock, l_len)")
    static final int FLOCK_LENGTH = 16;

    static final CFunction FCNTL = CFunction.of("fcntl", JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS);
    static final CFunction POSIX_FALLOCATE = CFunction.of("posix_fallocate", JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG);

    private SharedFileAbi() {}
}
