package dev.hotbay.internal.shell;

import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;

/**
 * One end of a shell's socket. A frame is a byte for its type, four for its length, and its content. The client sends a
 * command, and the server answers with any output and then the outcome. One thread may receive while others send.
 */
final class Connection implements Closeable {
    static final int LONGEST_FRAME = 1 << 20;

    /** The order is part of the protocol. */
    enum Type {
        COMMAND,
        OUT,
        ERR,
        OUTCOME
    }

    @SuppressWarnings("ArrayRecordComponent") // Frames are never compared.
    record Frame(Type type, byte[] content) {}

    private final SocketChannel channel;
    private final DataInputStream in;

    Connection(SocketChannel channel) {
        this.channel = channel;
        in = new DataInputStream(Channels.newInputStream(channel));
    }

    /** Throws {@link java.io.EOFException} once the other end has gone. */
    Frame receive() throws IOException {
        Type type = decode(Type.values(), in.readByte());
        int length = in.readInt();
        if (length < 0 || length > LONGEST_FRAME) {
            throw new ProtocolException("a frame of " + length + " bytes");
        }
        byte[] content = new byte[length];
        in.readFully(content);
        return new Frame(type, content);
    }

    void send(Type type, byte[] content) throws IOException {
        send(type, content, 0, content.length);
    }

    void send(Outcome outcome) throws IOException {
        send(Type.OUTCOME, new byte[] {encode(outcome)});
    }

    static Outcome outcome(Frame frame) throws ProtocolException {
        return decode(Outcome.values(), frame.content.length == 1 ? frame.content[0] : -1);
    }

    /** Sends whatever is written to it, at once. */
    OutputStream stream(Type type) {
        return new OutputStream() {
            @Override
            public void write(int value) throws IOException {
                send(type, new byte[] {(byte) value});
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                for (int done = 0; done < length; done += LONGEST_FRAME) {
                    send(type, bytes, offset + done, Math.min(LONGEST_FRAME, length - done));
                }
            }
        };
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException _) {
            // Nothing more can be sent either way.
        }
    }

    private synchronized void send(Type type, byte[] bytes, int offset, int length) throws IOException {
        ByteBuffer frame = ByteBuffer.allocate(1 + Integer.BYTES + length);
        frame.put(encode(type)).putInt(length).put(bytes, offset, length).flip();
        while (frame.hasRemaining()) {
            channel.write(frame);
        }
    }

    @SuppressWarnings("EnumOrdinal")
    private static byte encode(Enum<?> constant) {
        return (byte) constant.ordinal();
    }

    private static <E> E decode(E[] constants, int code) throws ProtocolException {
        if (code < 0 || code >= constants.length) {
            throw new ProtocolException("the unknown code " + code);
        }
        return constants[code];
    }
}
