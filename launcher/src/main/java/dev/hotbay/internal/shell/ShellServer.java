package dev.hotbay.internal.shell;

import dev.hotbay.shared.concurrent.PlatformThreads;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.osgi.framework.BundleContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives each connection to this process's socket a Gogo session of its own. */
public final class ShellServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ShellServer.class);
    private static final long PID = ProcessHandle.current().pid();

    /** Long enough for the command that stopped the server to say that it did. */
    private static final Duration LAST_WORDS = Duration.ofSeconds(1);

    private final BundleContext context;
    private final Sockets sockets;
    private final ServerSocketChannel listener;
    private final Set<Connection> connections = ConcurrentHashMap.newKeySet();
    private final ExecutorService commands = Executors.newCachedThreadPool(PlatformThreads.factory("hotbay-command"));
    private final AtomicBoolean closed = new AtomicBoolean();

    private ShellServer(BundleContext context, Sockets sockets, ServerSocketChannel listener) {
        this.context = context;
        this.sockets = sockets;
        this.listener = listener;
    }

    public static ShellServer open(BundleContext context, Sockets sockets) throws IOException {
        if (sockets.servers().contains(PID)) {
            throw new IOException("a server in another container has the same process id");
        }
        var server = new ShellServer(context, sockets, bind(sockets));
        PlatformThreads.start("hotbay-shell", server::accept);
        return server;
    }

    /** Deletes the socket, and ends every session. */
    @Override
    public synchronized void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        sockets.remove(PID);
        commands.shutdown();
        try (listener) {
            commands.awaitTermination(LAST_WORDS.toMillis(), TimeUnit.MILLISECONDS);
        } catch (IOException e) {
            LOG.debug("Cannot close the shell's socket", e);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        connections.forEach(Connection::close);
    }

    private static ServerSocketChannel bind(Sockets sockets) throws IOException {
        for (int attempt = 1; ; attempt++) {
            ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
            try {
                sockets.open();
                return listener.bind(sockets.address(PID));
            } catch (IOException e) {
                listener.close();
                // A server that is stopping may have removed the folder just after it was made.
                if (attempt == 3) {
                    throw e;
                }
            }
        }
    }

    private void accept() {
        while (!closed.get()) {
            try {
                var connection = new Connection(listener.accept());
                connections.add(connection);
                PlatformThreads.start("hotbay-shell-session", () -> serve(connection));
            } catch (IOException e) {
                // The process may be out of descriptors for a while.
                LOG.debug("Cannot accept a shell", e);
                LockSupport.parkNanos(LAST_WORDS.toNanos());
            }
        }
    }

    /** Keeps reading while a command runs, to see at once that the client has gone. */
    private void serve(Connection connection) {
        try {
            String first = receiveCommand(connection);
            try (var session = new GogoSession(
                    context, connection.stream(Connection.Type.OUT), connection.stream(Connection.Type.ERR))) {
                for (String command = first; ; command = receiveCommand(connection)) {
                    String next = command;
                    commands.execute(() -> run(session, next, connection));
                }
            }
        } catch (IOException | RejectedExecutionException e) {
            LOG.debug("A shell has ended: {}", e.toString());
        } catch (ReflectiveOperationException | RuntimeException e) {
            LOG.warn("Cannot open a shell", e);
        } finally {
            connections.remove(connection);
            connection.close();
        }
    }

    private static void run(GogoSession session, String command, Connection connection) {
        try {
            connection.send(session.run(command));
        } catch (IOException | ReflectiveOperationException | RuntimeException e) {
            LOG.debug("A shell has ended during a command", e);
            connection.close();
        }
    }

    private static String receiveCommand(Connection connection) throws IOException {
        return new String(connection.receive().content(), StandardCharsets.UTF_8);
    }
}
