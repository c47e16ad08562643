package dev.hotbay.storage.internal.posix;

import dev.hotbay.core.HotbayException;
import dev.hotbay.ffm.Errno;
import dev.hotbay.shared.descriptor.Libc;
import java.nio.file.Path;

/** Tells a failure that will pass, which must not be remembered, from one that will not. */
public final class Shortage {
    /** About as many descriptors as a vendor's library opens at once while it starts. */
    private static final int SPARE_DESCRIPTORS = 4;

    private Shortage() {}

    /** Loaders and vendors report a lack of descriptors under codes of their own, so this also looks for one. */
    public static boolean explains(HotbayException failure) {
        return isShortage(failure.code().orElse(0)) || !canOpen(SPARE_DESCRIPTORS);
    }

    private static boolean isShortage(long errno) {
        return errno == Errno.EMFILE || errno == Errno.ENFILE || errno == Errno.ENOMEM || errno == Errno.EAGAIN;
    }

    private static boolean canOpen(int descriptors) {
        long number = Descriptor.tryOpen(Path.of("/dev/null"), Libc.O_RDONLY, 0);
        if (number < 0) {
            return !isShortage(-number);
        }
        try {
            return descriptors == 1 || canOpen(descriptors - 1);
        } finally {
            Posix.close((int) number);
        }
    }
}
