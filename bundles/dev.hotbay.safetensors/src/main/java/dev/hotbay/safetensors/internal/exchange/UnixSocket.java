package dev.hotbay.safetensors.internal.exchange;

import static dev.hotbay.shared.descriptor.Descriptors.call;
import static dev.hotbay.shared.descriptor.Descriptors.tryCall;
import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.Errno;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.descriptor.Descriptors;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A Unix stream socket that can carry descriptors. Only {@link #accept} ever waits. Close it exactly once. */
record UnixSocket(int descriptor) implements AutoCloseable {
    /** The most bytes in an address, which also needs a closing zero. */
    static final int LONGEST_PATH = 107;

    private static final int BACKLOG = 1024;
    private static final int PIECE_BYTES = 4096;
    private static final int MOST_DESCRIPTORS = 8;
    private static final long RIGHTS = SocketAbi.CMSGHDR.byteSize();
    private static final long CONTROL_BYTES = RIGHTS + MOST_DESCRIPTORS * Integer.BYTES;

    static UnixSocket listen(String path) {
        var socket = create(0);
        try {
            long result = socket.withAddress(SocketAbi.BIND, path);
            if (result < 0) {
                throw Descriptors.failure(SocketAbi.BIND, result);
            }
            call(SocketAbi.LISTEN, socket.descriptor, BACKLOG);
            return socket;
        } catch (RuntimeException e) {
            socket.close();
            throw e;
        }
    }

    static UnixSocket unconnected() {
        return create(SocketAbi.SOCK_NONBLOCK);
    }

    /** Returns 0, or the negated {@code errno}. */
    long connect(String path) {
        return withAddress(SocketAbi.CONNECT, path);
    }

    /** Waits for a connection. Null if that failed, as it does after {@link #shutdown}. */
    @Nullable
    UnixSocket accept() {
        long peer = tryCall(SocketAbi.ACCEPT4, descriptor, 0, 0, SocketAbi.SOCK_CLOEXEC | SocketAbi.SOCK_NONBLOCK);
        return peer < 0 ? null : new UnixSocket((int) peer);
    }

    void shutdown() {
        tryCall(SocketAbi.SHUTDOWN, descriptor, SocketAbi.SHUT_RDWR);
    }

    /** The effective user id of the other end, as the kernel saw it. */
    int peerUser() {
        return credential("uid");
    }

    /** The id of the process at the other end, or 0 if that is outside this process's namespace. */
    int peerProcess() {
        return credential("pid");
    }

    private int credential(String member) {
        try (Scratch credentials = Scratch.take(SocketAbi.UCRED.byteSize());
                Scratch length = Scratch.take(Integer.BYTES)) {
            length.setInt(0, (int) SocketAbi.UCRED.byteSize());
            call(
                    SocketAbi.GETSOCKOPT,
                    descriptor,
                    SocketAbi.SOL_SOCKET,
                    SocketAbi.SO_PEERCRED,
                    credentials.address(),
                    length.address());
            return credentials.getInt(at(SocketAbi.UCRED, member));
        }
    }

    /** Sends a short message on a new connection, which has room for it. A peer that has left is no error. */
    void send(byte[] bytes, int... descriptors) {
        try (Message message = new Message(bytes.length, RIGHTS + (long) descriptors.length * Integer.BYTES)) {
            message.data.segment().copyFrom(MemorySegment.ofArray(bytes));
            message.control.setLong(at(SocketAbi.CMSGHDR, "cmsg_len"), message.controlBytes());
            message.control.setInt(at(SocketAbi.CMSGHDR, "cmsg_level"), SocketAbi.SOL_SOCKET);
            message.control.setInt(at(SocketAbi.CMSGHDR, "cmsg_type"), SocketAbi.SCM_RIGHTS);
            for (int index = 0; index < descriptors.length; index++) {
                message.control.setInt(RIGHTS + (long) index * Integer.BYTES, descriptors[index]);
            }
            tryCall(SocketAbi.SENDMSG, descriptor, message.header.address(), SocketAbi.MSG_NOSIGNAL);
        }
    }

    /** Adds what has arrived, whose descriptors the caller must close, and says whether more may come. */
    boolean receive(ByteArrayOutputStream bytes, List<Integer> descriptors) {
        try (Message message = new Message(PIECE_BYTES, CONTROL_BYTES)) {
            long count = tryCall(SocketAbi.RECVMSG, descriptor, message.header.address(), SocketAbi.MSG_CMSG_CLOEXEC);
            if (count <= 0) {
                return count == -Errno.EAGAIN || count == -Errno.EINTR;
            }
            bytes.writeBytes(message.data.segment().asSlice(0, count).toArray(JAVA_BYTE));
            long end = message.controlBytes() >= RIGHTS
                            && message.control.getInt(at(SocketAbi.CMSGHDR, "cmsg_type")) == SocketAbi.SCM_RIGHTS
                    ? message.control.getLong(at(SocketAbi.CMSGHDR, "cmsg_len"))
                    : 0;
            for (long next = RIGHTS; next < end; next += Integer.BYTES) {
                descriptors.add(message.control.getInt(next));
            }
            // With room to spare in the message, it is this process that had none.
            if ((message.header.getInt(at(SocketAbi.MSGHDR, "msg_flags")) & SocketAbi.MSG_CTRUNC) != 0
                    && end < CONTROL_BYTES) {
                throw Descriptors.failure(SocketAbi.RECVMSG, Errno.EMFILE);
            }
            return true;
        }
    }

    @Override
    public void close() {
        Descriptors.close(descriptor);
    }

    private static UnixSocket create(int flags) {
        return new UnixSocket((int)
                call(SocketAbi.SOCKET, SocketAbi.AF_UNIX, SocketAbi.SOCK_STREAM | SocketAbi.SOCK_CLOEXEC | flags, 0));
    }

    private long withAddress(CFunction function, String path) {
        try (Scratch address = Scratch.take(SocketAbi.SOCKADDR_UN.byteSize())) {
            address.segment().set(JAVA_SHORT, 0, (short) SocketAbi.AF_UNIX);
            address.segment().setString(at(SocketAbi.SOCKADDR_UN, "sun_path"), path);
            return tryCall(function, descriptor, address.address(), SocketAbi.SOCKADDR_UN.byteSize());
        }
    }

    private static long at(StructLayout struct, String member) {
        return struct.byteOffset(groupElement(member));
    }

    /** A {@code msghdr} with one piece of data, and one of control. */
    private static final class Message implements AutoCloseable {
        final Scratch header = Scratch.take(SocketAbi.MSGHDR.byteSize() + SocketAbi.IOVEC.byteSize());
        final Scratch control;
        final Scratch data;

        Message(int dataBytes, long controlBytes) {
            control = Scratch.take(controlBytes);
            data = Scratch.take(dataBytes);
            long vector = SocketAbi.MSGHDR.byteSize();
            header.setLong(vector + at(SocketAbi.IOVEC, "iov_base"), data.address());
            header.setLong(vector + at(SocketAbi.IOVEC, "iov_len"), dataBytes);
            header.setLong(at(SocketAbi.MSGHDR, "msg_iov"), header.address() + vector);
            header.setLong(at(SocketAbi.MSGHDR, "msg_iovlen"), 1);
            header.setLong(at(SocketAbi.MSGHDR, "msg_control"), control.address());
            header.setLong(at(SocketAbi.MSGHDR, "msg_controllen"), controlBytes);
        }

        long controlBytes() {
            return header.getLong(at(SocketAbi.MSGHDR, "msg_controllen"));
        }

        @Override
        public void close() {
            data.close();
            control.close();
            header.close();
        }
    }
}
