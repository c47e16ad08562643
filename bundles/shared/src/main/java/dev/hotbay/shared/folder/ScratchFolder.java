package dev.hotbay.shared.folder;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.stream.Stream;

/** A private temporary folder, locked while in use. One that a killed process left is removed by the next to start. */
public final class ScratchFolder implements AutoCloseable {
    private static final String PREFIX = "hotbay-scratch-";
    private static final String LOCK = "lock";

    /** The lock is taken just after its file is made. */
    private static final Duration TIME_TO_LOCK = Duration.ofSeconds(10);

    private final Path folder;
    private final FileChannel lock;

    /** Makes one in the JVM's temporary folder. */
    public ScratchFolder() {
        this(Path.of(System.getProperty("java.io.tmpdir")), "java.io.tmpdir");
    }

    /** Makes one in a folder that some setting can change. */
    public ScratchFolder(Path parent, String setting) {
        String own = PREFIX + ProcessHandle.current().pid() + "-";
        try {
            folder = Files.createTempDirectory(parent, own);
            lock = FileChannel.open(folder.resolve(LOCK), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
            lock.tryLock();
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot make a folder in " + parent + ". Point " + setting + " at a writable one.", e);
        }
        removeAbandoned(own);
    }

    public Path path() {
        return folder;
    }

    /** Deletes the folder and all that is in it. */
    @Override
    public void close() {
        try (lock) {
            delete(folder);
        } catch (IOException _) {
            // Nothing was written to it, and the lock ends with the process at the latest.
        }
    }

    private void removeAbandoned(String own) {
        try (DirectoryStream<Path> others = Files.newDirectoryStream(folder.resolveSibling("."), PREFIX + "*")) {
            UserPrincipal user = Files.getOwner(folder);
            for (Path other : others) {
                // Probing a lock of this same process would release it.
                boolean ours = String.valueOf(other.getFileName()).startsWith(own) && !predatesThisProcess(other);
                if (!ours && isAbandoned(other, user)) {
                    delete(other);
                }
            }
        } catch (IOException | RuntimeException _) {
            // Tidying after others is no reason not to start.
        }
    }

    /** In a container, each run has the process id of the last. */
    private boolean predatesThisProcess(Path other) {
        Instant locked = Instant.ofEpochMilli(other.resolve(LOCK).toFile().lastModified());
        return !other.endsWith(folder.getFileName())
                && ProcessHandle.current()
                        .info()
                        .startInstant()
                        .filter(locked::isBefore)
                        .isPresent();
    }

    private static boolean isAbandoned(Path other, UserPrincipal user) {
        try {
            Path lock = other.resolve(LOCK);
            if (!user.equals(Files.getOwner(other, LinkOption.NOFOLLOW_LINKS))
                    || Files.getLastModifiedTime(lock)
                            .toInstant()
                            .isAfter(Instant.now().minus(TIME_TO_LOCK))) {
                return false;
            }
            try (FileChannel channel = FileChannel.open(lock, StandardOpenOption.WRITE)) {
                return channel.tryLock() != null;
            }
        } catch (IOException | OverlappingFileLockException _) {
            return false;
        }
    }

    private static void delete(Path tree) {
        try (Stream<Path> paths = Files.walk(tree)) {
            paths.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
        } catch (IOException | UncheckedIOException _) {
            // Another process is deleting it too.
        }
    }
}
