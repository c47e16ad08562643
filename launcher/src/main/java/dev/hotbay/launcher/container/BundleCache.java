package dev.hotbay.launcher.container;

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

/** One framework's private folder. What a killed process left is removed by the next one to start. */
final class BundleCache {
    private static final String PREFIX = "hotbay-bundles-";

    /** Felix holds a lock on this file while it runs. It takes the lock just after it makes the file. */
    private static final String LOCK = "cache.lock";

    private static final Duration TIME_TO_LOCK = Duration.ofSeconds(10);

    private final Path folder;

    BundleCache() {
        String own = PREFIX + ProcessHandle.current().pid() + "-";
        try {
            folder = Files.createTempDirectory(own);
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "Cannot make a folder in " + System.getProperty("java.io.tmpdir")
                            + ". Point java.io.tmpdir at a writable one.",
                    e);
        }
        removeAbandoned(own);
    }

    Path folder() {
        return folder;
    }

    void delete() {
        delete(folder);
    }

    private void removeAbandoned(String own) {
        try (DirectoryStream<Path> caches = Files.newDirectoryStream(folder.resolveSibling("."), PREFIX + "*")) {
            UserPrincipal user = Files.getOwner(folder);
            for (Path cache : caches) {
                // Probing a lock of this same process would release it.
                if (!String.valueOf(cache.getFileName()).startsWith(own) && isAbandoned(cache, user)) {
                    delete(cache);
                }
            }
        } catch (IOException | RuntimeException _) {
            // Tidying after others is no reason not to start.
        }
    }

    private static boolean isAbandoned(Path cache, UserPrincipal user) {
        try {
            Path lock = cache.resolve(LOCK);
            if (!user.equals(Files.getOwner(cache, LinkOption.NOFOLLOW_LINKS))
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
