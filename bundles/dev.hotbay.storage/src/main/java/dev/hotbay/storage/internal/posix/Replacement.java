package dev.hotbay.storage.internal.posix;

import dev.hotbay.core.HotbayException;
import dev.hotbay.ffm.Errno;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.descriptor.Libc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.LoggerFactory;

/**
 * A new file that takes another's place in one step. Where the file system allows, it has no name until then, so that
 * a killed process leaves nothing behind.
 */
public final class Replacement {
    private static final int PERMISSION_BITS = 0777;
    private static final int OWNER_READS_AND_WRITES = 0600;
    private static final int REGULAR_OR_FOLDER_BITS = 0170000;
    private static final int REGULAR = 0100000;
    private static final int ABSENT = -1;

    private final Path target;
    private final Path temporary;
    private final int oldMode;
    private final Descriptor descriptor;
    private boolean named;

    public Replacement(Path target) {
        // A file without a name can be given one only through its link there.
        this(target, Files.isDirectory(Path.of("/proc/self/fd")));
    }

    public Replacement(Path target, boolean mayBeNameless) {
        this.target = target;
        this.oldMode = modeOf(target);
        if (oldMode != ABSENT && (oldMode & REGULAR_OR_FOLDER_BITS) != REGULAR) {
            // Renaming over a device node or a pipe would destroy it.
            throw Posix.failure("replacement", target, Files.isDirectory(target) ? Errno.EISDIR : Errno.ESPIPE);
        }
        String unique = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
        this.temporary = target.resolveSibling(".hotbay-" + unique + ".tmp");
        int permissions = oldMode == ABSENT
                ? Descriptor.DEFAULT_PERMISSIONS
                : (oldMode & PERMISSION_BITS) | OWNER_READS_AND_WRITES;
        long number = mayBeNameless
                ? Descriptor.tryOpen(Descriptor.folderOf(target), Libc.O_RDWR | Libc.O_TMPFILE, permissions)
                : -Errno.EOPNOTSUPP;
        if (number < 0) {
            number = Descriptor.tryOpen(temporary, Libc.O_RDWR | Libc.O_CREAT | Libc.O_EXCL, permissions);
            named = true;
        }
        this.descriptor = new Descriptor((int) Posix.check(number, "creation", target), target);
    }

    public Descriptor descriptor() {
        return descriptor;
    }

    /** Throws only while the old file is still in place. */
    public synchronized void commit() {
        if (oldMode != ABSENT) {
            // File systems without permissions refuse this, and then there are none to keep.
            Posix.call(Libc.FCHMOD, descriptor.number(), oldMode & PERMISSION_BITS);
        }
        descriptor.sync();
        try (Descriptor folder = Descriptor.openFolderOf(target)) {
            if (folder == null) {
                rename();
                return;
            }
            // The rename cannot be taken back, so a folder that will not sync must show that beforehand.
            folder.syncFolder();
            rename();
            try {
                folder.syncFolder();
            } catch (HotbayException e) {
                LoggerFactory.getLogger(Replacement.class)
                        .error(
                                "{} was replaced, but a power failure may bring its old contents back: {}",
                                Posix.show(target),
                                e.getMessage());
            }
        }
    }

    private void rename() {
        try (Scratch link = Posix.name(descriptor.link());
                Scratch from = Posix.name(temporary);
                Scratch to = Posix.name(target)) {
            if (!named) {
                long linked = Posix.call(
                        Libc.LINKAT,
                        Libc.AT_FDCWD,
                        link.address(),
                        Libc.AT_FDCWD,
                        from.address(),
                        Libc.AT_SYMLINK_FOLLOW);
                Posix.check(linked, "linkat", target);
                named = true;
            }
            Posix.check(Posix.call(Libc.RENAME, from.address(), to.address()), "rename", target);
            named = false;
        }
    }

    /** Removes what was not committed. */
    public synchronized void discard() {
        if (named) {
            try (Scratch name = Posix.name(temporary)) {
                Posix.call(Libc.UNLINK, name.address());
            }
        }
    }

    private static int modeOf(Path file) {
        try {
            return (Integer) Files.getAttribute(file, "unix:mode");
        } catch (IOException e) {
            return ABSENT;
        }
    }
}
