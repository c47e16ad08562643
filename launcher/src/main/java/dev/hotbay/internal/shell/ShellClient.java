package dev.hotbay.internal.shell;

import dev.hotbay.internal.shell.Connection.Frame;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;

/** A session with a running server. */
public final class ShellClient implements AutoCloseable {
    private final long pid;
    private final Connection connection;

    /** @param pid one of {@link Sockets#servers()}, which has checked that the folder is private */
    public ShellClient(Sockets sockets, long pid) throws IOException {
        this.pid = pid;
        connection = new Connection(SocketChannel.open(sockets.address(pid)));
    }

    /**
     * Runs a command, and copies its output as it comes.
     *
     * @throws IllegalArgumentException if the command is too long
     */
    public Outcome run(String command, OutputStream out, OutputStream err) throws IOException {
        byte[] text = command.getBytes(StandardCharsets.UTF_8);
        if (text.length > Connection.LONGEST_FRAME) {
            throw new IllegalArgumentException("A command may have up to 1 MiB. Put it into a file, and source that.");
        }
        try {
            connection.send(Connection.Type.COMMAND, text);
        } catch (IOException e) {
            throw gone(e);
        }
        while (true) {
            Frame frame = receive();
            if (frame.type() == Connection.Type.OUTCOME) {
                return Connection.outcome(frame);
            }
            (frame.type() == Connection.Type.ERR ? err : out).write(frame.content());
        }
    }

    @Override
    public void close() {
        connection.close();
    }

    private Frame receive() throws IOException {
        try {
            return connection.receive();
        } catch (IOException e) {
            throw gone(e);
        }
    }

    private IOException gone(IOException cause) {
        return new IOException(
                "The server " + pid + " closed the shell before the command ended. It may have stopped: see its log.",
                cause);
    }
}
