package dev.hotbay.safetensors.internal.exchange;

import static java.lang.foreign.MemoryLayout.paddingLayout;
import static java.lang.foreign.MemoryLayout.sequenceLayout;
import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import java.lang.foreign.StructLayout;

/** The C library's Unix sockets. The JDK's Unix sockets cannot carry a descriptor. */
@CHeader({"errno.h", "sys/socket.h", "sys/un.h"})
final class SocketAbi {
    static final int ECONNREFUSED = 111;
    static final int AF_UNIX = 1;
    static final int SOCK_STREAM = 1;
    static final int SOCK_NONBLOCK = 0x800;
    static final int SOCK_CLOEXEC = 0x80000;
    static final int SOL_SOCKET = 1;
    static final int SO_PEERCRED = 17;
    static final int SCM_RIGHTS = 1;
    static final int SHUT_RDWR = 2;
    static final int MSG_CTRUNC = 0x8;
    static final int MSG_NOSIGNAL = 0x4000;
    static final int MSG_CMSG_CLOEXEC = 0x40000000;

    static final StructLayout SOCKADDR_UN = structLayout(
                    JAVA_SHORT.withName("sun_family"),
                    sequenceLayout(108, JAVA_BYTE).withName("sun_path"))
            .withName("struct sockaddr_un");
    static final StructLayout UCRED = structLayout(
                    JAVA_INT.withName("pid"), JAVA_INT.withName("uid"), JAVA_INT.withName("gid"))
            .withName("struct ucred");
    static final StructLayout IOVEC = structLayout(ADDRESS.withName("iov_base"), JAVA_LONG.withName("iov_len"))
            .withName("struct iovec");
    static final StructLayout MSGHDR = structLayout(
                    ADDRESS.withName("msg_name"),
                    JAVA_INT.withName("msg_namelen"),
                    paddingLayout(4),
                    ADDRESS.withName("msg_iov"),
                    JAVA_LONG.withName("msg_iovlen"),
                    ADDRESS.withName("msg_control"),
                    JAVA_LONG.withName("msg_controllen"),
                    JAVA_INT.withName("msg_flags"),
                    paddingLayout(4))
            .withName("struct msghdr");
    static final StructLayout CMSGHDR = structLayout(
                    JAVA_LONG.withName("cmsg_len"), JAVA_INT.withName("cmsg_level"), JAVA_INT.withName("cmsg_type"))
            .withName("struct cmsghdr");

    static final CFunction SOCKET = CFunction.of("socket", JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT);
    static final CFunction BIND = CFunction.of("bind", JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction LISTEN = CFunction.of("listen", JAVA_INT, JAVA_INT, JAVA_INT);
    static final CFunction ACCEPT4 = CFunction.of("accept4", JAVA_INT, JAVA_INT, ADDRESS, ADDRESS, JAVA_INT);
    static final CFunction CONNECT = CFunction.of("connect", JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction SHUTDOWN = CFunction.of("shutdown", JAVA_INT, JAVA_INT, JAVA_INT);
    static final CFunction GETSOCKOPT =
            CFunction.of("getsockopt", JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
    static final CFunction SENDMSG = CFunction.of("sendmsg", JAVA_LONG, JAVA_INT, ADDRESS, JAVA_INT);
    static final CFunction RECVMSG = CFunction.of("recvmsg", JAVA_LONG, JAVA_INT, ADDRESS, JAVA_INT);

    private SocketAbi() {}
}
