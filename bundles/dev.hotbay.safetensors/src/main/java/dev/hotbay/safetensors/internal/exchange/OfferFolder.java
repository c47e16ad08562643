package dev.hotbay.safetensors.internal.exchange;

import dev.hotbay.core.HotbayException;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.descriptor.Descriptors;
import dev.hotbay.shared.descriptor.Libc;
import dev.hotbay.shared.folder.PrivateFolder;
import dev.hotbay.shared.text.ShareNames;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The user's folder of offers, open for one operation. Each offer is a socket {@code NAME@TAG}. Sockets are made, and dead
 * ones removed, only under a lock on the folder, which the kernel lets go when its holder dies.
 */
final class OfferFolder implements AutoCloseable {
    private final Path path;
    private final int descriptor;
    private boolean locked;
    private boolean untidy;

    OfferFolder(Path parent) {
        try {
            path = PrivateFolder.open(parent, ShareNames.FOLDER);
        } catch (IOException e) {
            throw new HotbayException(
                    "The folder of offers cannot be used (" + e + "). Put that right, or set "
                            + PrivateFolder.SOCKET_PARENT_VARIABLE + " to another folder in every process.",
                    e);
        }
        try (Scratch text = Scratch.of(path.toString())) {
            descriptor = (int) Descriptors.call(Libc.OPEN, text.address(), Libc.O_CLOEXEC, 0);
        }
    }

    static String newOffer(String name) {
        return name + "@"
                + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    }

    Path path() {
        return path;
    }

    /** The offers of one name. */
    List<String> offers(String name) {
        List<String> found = new ArrayList<>();
        for (String offer : offers()) {
            if (ShareNames.nameOf(offer).equals(name)) {
                found.add(offer);
            }
        }
        return found;
    }

    List<String> names() {
        return offers().stream().map(ShareNames::nameOf).distinct().toList();
    }

    /** Where a socket's own path is too long to be an address, the descriptor stands for the folder. */
    String address(String offer) {
        String plain = path.resolve(offer).toString();
        return plain.getBytes(StandardCharsets.UTF_8).length <= UnixSocket.LONGEST_PATH
                ? plain
                : "/proc/self/fd/" + descriptor + "/" + offer;
    }

    /** The lock is held until this is closed. */
    boolean tryLock() {
        locked = locked || Descriptors.tryCall(Libc.FLOCK, descriptor, Libc.LOCK_EX | Libc.LOCK_NB) == 0;
        return locked;
    }

    /** Has {@link #close} remove the dead, which would otherwise cost every operation a call to every holder. */
    void tidyAtClose() {
        untidy = true;
    }

    /** Removes the sockets of processes that have died, unless another process has the lock. */
    void removeDead() {
        if (!tryLock()) {
            return;
        }
        for (String offer : offers()) {
            try (UnixSocket probe = UnixSocket.unconnected()) {
                if (probe.connect(address(offer)) == -SocketAbi.ECONNREFUSED) {
                    path.resolve(offer).toFile().delete();
                }
            }
        }
    }

    @Override
    public void close() {
        try {
            if (untidy) {
                removeDead();
            }
        } catch (HotbayException _) {
            // There was no descriptor to spare, and the next operation tries again.
        } finally {
            // A child that was forked meanwhile has a copy of the descriptor, so closing alone may not unlock.
            Descriptors.tryCall(Libc.FLOCK, descriptor, Libc.LOCK_UN);
            Descriptors.close(descriptor);
        }
    }

    private List<String> offers() {
        return ShareNames.socketsIn(path);
    }
}
