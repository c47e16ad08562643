package dev.hotbay.collective.internal.bootstrap;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.core.WaitTimeoutException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Learns the fate of other ranks beside a vendor's transport, in which a rank that has died or aborted just looks late.
 * It sees the processes of this machine, and the notice that a rank which fails or departs leaves in the rendezvous folder.
 */
public final class PeerMonitor {
    /** For a transport that tells the other ranks by itself. */
    static final PeerMonitor NONE = new PeerMonitor(0, Map.of(), Path.of(""), null);

    private static final Logger LOG = LoggerFactory.getLogger(PeerMonitor.class);
    private static final String FAILED = ".failed";
    private static final String DEPARTED = ".departed";

    private final int rank;
    private final Map<Integer, Path> processes;
    private final Path parentFolder;
    private final @Nullable String notice;

    private PeerMonitor(int rank, Map<Integer, Path> processes, Path parentFolder, @Nullable String notice) {
        this.rank = rank;
        this.processes = processes;
        this.parentFolder = parentFolder;
        this.notice = notice;
    }

    /** @param ranks empty where they met by a vendor's id alone */
    static PeerMonitor of(int rank, List<RankInfo> ranks, Path parentFolder, CommunicatorId id) {
        Map<Integer, Path> processes = new TreeMap<>();
        for (int peer = 0; peer < ranks.size(); peer++) {
            // Not by ProcessHandle, which takes a process for dead while this one is out of file descriptors.
            var pid = ranks.get(rank).processIdOf(ranks.get(peer));
            if (pid.isPresent() && Files.exists(Path.of("/proc/" + pid.getAsLong()))) {
                processes.put(peer, Path.of("/proc/" + pid.getAsLong()));
            }
        }
        return new PeerMonitor(
                rank,
                processes,
                parentFolder,
                UUID.nameUUIDFromBytes(id.toBytes()).toString());
    }

    /** A rank whose process has ended. That alone is no failure, as it may have done its part. */
    public OptionalInt endedRank() {
        return processes.entrySet().stream()
                .filter(process -> Files.notExists(process.getValue()))
                .mapToInt(Map.Entry::getKey)
                .findFirst();
    }

    /** Tells the ranks that see the same folder, unless one has done so. Never throws. */
    public void publish(RuntimeException failure) {
        boolean allFindOut = failure instanceof WaitTimeoutException
                || (failure instanceof CollectiveException e && e.lostRank().isPresent());
        if (!allFindOut && publishedFailure() == null) {
            write(FAILED, "Rank " + rank + " gave up. " + failure.getMessage());
        }
    }

    /** Tells the ranks that see the same folder that this one makes no more calls. Never throws. */
    public void publishDeparture(String reason) {
        write(DEPARTED, rank + " " + reason);
    }

    /** The failure that a rank has published, if any can be read now. */
    public @Nullable CollectiveException publishedFailure() {
        String message = read(FAILED);
        return message == null ? null : new CollectiveException(message);
    }

    /** What a call that needs a departed rank fails with, if one has said that it left. */
    public @Nullable CollectiveException publishedDeparture() {
        String message = read(DEPARTED);
        if (message == null) {
            return null;
        }
        int space = message.indexOf(' ');
        int departed = Integer.parseInt(message.substring(0, space));
        return CollectiveException.lostRank(
                departed,
                "Rank " + departed + " has left, as" + message.substring(space)
                        + " Close this communicator, and form a new one.");
    }

    private void write(String suffix, String text) {
        if (notice == null) {
            return;
        }
        try {
            RendezvousFolder folder = RendezvousFolder.open(parentFolder);
            folder.deleteAbandoned();
            folder.write(notice + suffix, text);
        } catch (IOException | CollectiveException e) {
            LOG.warn("The other ranks will learn of a failure only at their time-out. {}", e.getMessage());
        }
    }

    private @Nullable String read(String suffix) {
        try {
            return notice != null
                            && Files.exists(
                                    RendezvousFolder.locate(parentFolder).resolve(notice + suffix))
                    ? RendezvousFolder.open(parentFolder).read(notice + suffix)
                    : null;
        } catch (IOException | CollectiveException e) {
            LOG.debug("Cannot read a rank's notice.", e);
            return null;
        }
    }
}
