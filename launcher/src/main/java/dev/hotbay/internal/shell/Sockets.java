package dev.hotbay.internal.shell;

import dev.hotbay.shared.folder.PrivateFolder;
import java.io.IOException;
import java.net.ConnectException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The folder in which each of a user's servers has a socket, named after its process id. */
public final class Sockets {
    private static final String PURPOSE = "shell";

    private final Path parent;

    public Sockets(Path parent) {
        this.parent = parent;
    }

    public Path folder() throws IOException {
        return PrivateFolder.locate(parent, PURPOSE);
    }

    /** The process ids of the servers that run. The sockets of those that were killed are deleted. */
    public List<Long> servers() throws IOException {
        List<Long> running = new ArrayList<>();
        if (!Files.exists(folder(), LinkOption.NOFOLLOW_LINKS)) {
            return running;
        }
        try (DirectoryStream<Path> sockets = Files.newDirectoryStream(open())) {
            for (Path socket : sockets) {
                String name = String.valueOf(socket.getFileName());
                if (name.matches("[0-9]{1,18}") && listens(Long.parseLong(name))) {
                    running.add(Long.parseLong(name));
                }
            }
        } catch (NoSuchFileException _) {
            // The last server has just stopped.
        }
        running.sort(null);
        return running;
    }

    UnixDomainSocketAddress address(long pid) throws IOException {
        return UnixDomainSocketAddress.of(folder().resolve(Long.toString(pid)));
    }

    /** Makes the folder, or checks that it is private. */
    Path open() throws IOException {
        return PrivateFolder.open(parent, PURPOSE);
    }

    /** Deletes a server's socket, and with the last one the folder. */
    void remove(long pid) {
        try {
            Files.deleteIfExists(address(pid).getPath());
            Files.deleteIfExists(folder());
        } catch (IOException _) {
            // Other servers are still using the folder.
        }
    }

    private boolean listens(long pid) throws IOException {
        UnixDomainSocketAddress address = address(pid);
        try (SocketChannel _ = SocketChannel.open(address)) {
            return true;
        } catch (ConnectException _) {
            // A server that is starting has its socket a moment before it listens. A restarted container has the id of
            // the one before it.
            if (pid == ProcessHandle.current().pid() || ProcessHandle.of(pid).isEmpty()) {
                remove(pid);
            }
            return false;
        } catch (IOException e) {
            if (Files.exists(address.getPath())) {
                throw e;
            }
            return false;
        }
    }
}
