package dev.hotbay.collective.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.shared.text.Text;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A rendezvous through files in a folder that only the user can enter.
 *
 * <p>Rank 0 leaves an invitation with a fresh session id, which is in the name of every other file; so what a crashed
 * job left can only be answered in vain, until the real invitation replaces it. In each round the ranks write to rank
 * 0, and it writes to each of them. A file is deleted by its reader.
 */
final class FolderRendezvous implements Rendezvous {
    private static final Duration ABANDONED_AFTER = Duration.ofHours(1);
    private static final long SHORTEST_PAUSE_NANOS = 200_000;
    private static final long LONGEST_PAUSE_NANOS = 50_000_000;

    private final Path folder;
    private final Path invitation;
    private final String subject;
    private final int rank;
    private final int size;
    private final Duration timeout;
    private String session;
    private int round;

    /** @param subject what the ranks have in common, in words for a message */
    FolderRendezvous(Path parent, String subject, int rank, int size, Duration timeout) {
        this.folder = privateFolder(parent);
        this.invitation = folder.resolve(UUID.nameUUIDFromBytes(subject.getBytes(StandardCharsets.UTF_8)) + ".invite");
        this.subject = subject;
        this.rank = rank;
        this.size = size;
        this.timeout = timeout;
        this.session = rank == 0 ? UUID.randomUUID().toString() : "";
    }

    @Override
    public List<String> exchange(String message) {
        round++;
        try {
            return rank == 0 ? collect(message) : contribute(message);
        } catch (IOException e) {
            throw unusable(folder, e.toString());
        }
    }

    private List<String> collect(String own) throws IOException {
        List<String> messages = new ArrayList<>(List.of(own));
        long start = System.nanoTime();
        try {
            if (round == 1) {
                deleteAbandoned();
                write(invitation, session);
            }
            while (messages.size() < size) {
                String message = read(file("from", messages.size()));
                if (message == null) {
                    pause(start, messages.size());
                } else {
                    messages.add(message);
                }
            }
        } finally {
            // Before any answer, so that a rank that is quick to use the name again does not find this session.
            if (round == 1) {
                Files.deleteIfExists(invitation);
            }
            for (int peer = 1; peer < size; peer++) {
                Files.deleteIfExists(file("from", peer));
            }
        }
        String answer = Rendezvous.join(messages);
        for (int peer = 1; peer < size; peer++) {
            write(file("to", peer), answer);
        }
        return messages;
    }

    private List<String> contribute(String own) throws IOException {
        long start = System.nanoTime();
        try {
            if (round > 1) {
                write(file("from", rank), own);
            }
            while (true) {
                // In this order: an invitation that follows this session's was written after this session's answer.
                String invited = round == 1 ? read(invitation) : null;
                String answer = read(file("to", rank));
                if (answer != null) {
                    return Rendezvous.split(answer);
                }
                if (invited != null && !invited.equals(session)) {
                    Files.deleteIfExists(file("from", rank));
                    session = invited;
                    write(file("from", rank), own);
                }
                pause(start, 0);
            }
        } finally {
            Files.deleteIfExists(file("from", rank));
            Files.deleteIfExists(file("to", rank));
        }
    }

    private Path file(String direction, int peer) {
        return folder.resolve(session + "." + round + "." + direction + "-" + peer);
    }

    private void pause(long start, int awaited) {
        long waited = System.nanoTime() - start;
        if (Thread.currentThread().isInterrupted()) {
            throw new WaitInterruptedException("Interrupted while forming a communicator.");
        }
        if (Duration.ofNanos(waited).compareTo(timeout) > 0) {
            throw new WaitTimeoutException("Rank " + rank + " of " + size + " waited " + timeout.toMillis()
                    + " ms to form " + Text.printable(subject) + ", but has no word from rank " + awaited
                    + (rank == 0 ? "" : ", which waits for all") + ". Check that every rank was started and sees "
                    + folder + " (across machines, set collective.rendezvous_folder to a shared one), or raise"
                    + " collective.timeout.");
        }
        LockSupport.parkNanos(Math.clamp(waited / 32, SHORTEST_PAUSE_NANOS, LONGEST_PAUSE_NANOS));
    }

    private void write(Path file, String text) throws IOException {
        Path draft = folder.resolve(UUID.randomUUID() + ".draft");
        try {
            Files.write(draft, text.getBytes(StandardCharsets.UTF_8));
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    private static @Nullable String read(Path file) throws IOException {
        try {
            return Files.readString(file);
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    /** Only a rank that was killed while it waited here leaves a file. */
    private void deleteAbandoned() {
        long cutoff = Instant.now().minus(ABANDONED_AFTER).toEpochMilli();
        for (File file : Objects.requireNonNullElse(folder.toFile().listFiles(), new File[0])) {
            long modified = file.lastModified();
            if (modified != 0 && modified < cutoff) {
                file.delete();
            }
        }
    }

    private static Path privateFolder(Path parent) {
        try {
            Object user = Files.getAttribute(Path.of("/proc/self"), "unix:uid");
            Path folder = parent.resolve("hotbay-rendezvous-" + user);
            var ownerOnly = PosixFilePermissions.fromString("rwx------");
            Files.createDirectories(parent);
            try {
                Files.createDirectory(folder, PosixFilePermissions.asFileAttribute(ownerOnly));
            } catch (FileAlreadyExistsException ignored) {
                // Whoever made it, it is checked below.
            }
            var found = Files.readAttributes(folder, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
            if (!found.isDirectory()
                    || !found.permissions().equals(ownerOnly)
                    || !user.equals(Files.getAttribute(folder, "unix:uid", LinkOption.NOFOLLOW_LINKS))) {
                throw unusable(folder, "it is not a folder of this user with mode 700");
            }
            return folder;
        } catch (IOException e) {
            throw unusable(parent, e.toString());
        }
    }

    private static CollectiveException unusable(Path folder, String reason) {
        return new CollectiveException("The ranks cannot meet in " + folder + ": " + reason
                + ". Put that right, or set collective.rendezvous_folder.");
    }
}
