package dev.hotbay.collective.internal.bootstrap;

import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.shared.text.Text;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * A rendezvous through files in a {@link RendezvousFolder}.
 *
 * <p>Rank 0 leaves an invitation with a fresh session id, which is in the name of every other file; so what a crashed
 * job left can only be answered in vain, until the real invitation replaces it. In each round the ranks write to rank
 * 0, and it writes to each of them. A file is deleted by its reader.
 */
final class FolderRendezvous implements Rendezvous {
    private static final Backoff BACKOFF = new Backoff(0, 0, 50_000_000);

    private final RendezvousFolder folder;
    private final String invitation;
    private final String subject;
    private final int rank;
    private final int size;
    private final Duration timeout;
    private String session;
    private int round;

    /** @param subject what the ranks have in common, in words for a message */
    FolderRendezvous(Path parent, String subject, int rank, int size, Duration timeout) {
        this.folder = RendezvousFolder.open(parent);
        this.invitation = UUID.nameUUIDFromBytes(subject.getBytes(StandardCharsets.UTF_8)) + ".invite";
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
            throw RendezvousFolder.unusable(folder.path(), e.toString());
        }
    }

    private List<String> collect(String own) throws IOException {
        List<String> messages = new ArrayList<>(List.of(own));
        long start = System.nanoTime();
        try {
            if (round == 1) {
                folder.deleteAbandoned();
                folder.write(invitation, session);
            }
            while (messages.size() < size) {
                String message = folder.read(file("from", messages.size()));
                if (message == null) {
                    pause(start, messages.size());
                } else {
                    messages.add(message);
                }
            }
        } finally {
            // Before any answer, so that a rank that is quick to use the name again does not find this session.
            if (round == 1) {
                folder.delete(invitation);
            }
            for (int peer = 1; peer < size; peer++) {
                folder.delete(file("from", peer));
            }
        }
        String answer = Rendezvous.join(messages);
        for (int peer = 1; peer < size; peer++) {
            folder.write(file("to", peer), answer);
        }
        return messages;
    }

    private List<String> contribute(String own) throws IOException {
        long start = System.nanoTime();
        try {
            if (round > 1) {
                folder.write(file("from", rank), own);
            }
            while (true) {
                // In this order: an invitation that follows this session's was written after this session's answer.
                String invited = round == 1 ? folder.read(invitation) : null;
                String answer = folder.read(file("to", rank));
                if (answer != null) {
                    return Rendezvous.split(answer);
                }
                if (invited != null && !invited.equals(session)) {
                    folder.delete(file("from", rank));
                    session = invited;
                    folder.write(file("from", rank), own);
                }
                pause(start, 0);
            }
        } finally {
            folder.delete(file("from", rank));
            folder.delete(file("to", rank));
        }
    }

    private String file(String direction, int peer) {
        return session + "." + round + "." + direction + "-" + peer;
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
                    + folder.path() + " (across machines, set collective.rendezvous_folder to a shared one), or raise"
                    + " collective.timeout.");
        }
        BACKOFF.pause(waited);
    }
}
