package dev.hotbay.shared.folder;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/** A folder {@code hotbay-PURPOSE-UID} that only this user can enter, in a parent that others may write to. */
public final class PrivateFolder {
    /** The environment variable that names the parent of the folders for sockets. */
    public static final String SOCKET_PARENT_VARIABLE = "HOTBAY_SOCKET_DIR";

    private static final Set<PosixFilePermission> OWNER_ONLY = PosixFilePermissions.fromString("rwx------");

    private PrivateFolder() {}

    /**
     * The parent of the folders for sockets. The default is neither {@code java.io.tmpdir} nor {@code XDG_RUNTIME_DIR},
     * on which a service and a login shell of one user often disagree.
     */
    public static Path socketParent() {
        String chosen = System.getenv(SOCKET_PARENT_VARIABLE);
        return Path.of(chosen == null || chosen.isEmpty() ? "/tmp" : chosen).toAbsolutePath();
    }

    /** Where the folder is, whether or not it exists. */
    public static Path locate(Path parent, String purpose) throws IOException {
        return parent.resolve("hotbay-" + purpose + "-" + userId());
    }

    /**
     * Creates the folder, or checks the one that is there.
     *
     * @throws IOException also if it is a link, is another user's, or is open to others
     */
    public static Path open(Path parent, String purpose) throws IOException {
        Path folder = locate(parent, purpose);
        Files.createDirectories(parent);
        try {
            Files.createDirectory(folder, PosixFilePermissions.asFileAttribute(OWNER_ONLY));
        } catch (FileAlreadyExistsException _) {
            // Whoever made it, it is checked below.
        }
        var found = Files.readAttributes(folder, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
        if (!found.isDirectory()
                || !found.permissions().equals(OWNER_ONLY)
                || userId() != (int) Files.getAttribute(folder, "unix:uid", LinkOption.NOFOLLOW_LINKS)) {
            throw new FileSystemException(folder.toString(), null, "it is not a folder of this user with mode 700");
        }
        return folder;
    }

    /** The effective user id of this process. */
    public static int userId() throws IOException {
        return (int) Files.getAttribute(Path.of("/proc/self"), "unix:uid");
    }
}
