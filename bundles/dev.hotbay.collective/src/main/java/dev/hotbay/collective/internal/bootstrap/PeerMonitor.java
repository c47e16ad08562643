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
 * It sees the processes of this machine, and the notice that a failed rank leaves in the rendezvous folder.
 */
public final class PeerMonitor {
    /** For a transport that tells the other ranks by itself. */
    static final PeerMonitor NONE = new PeerMonitor(0, Map.of(), Path.of(""), null);

    private static final Logger LOG = LoggerFactory.getLogger(PeerMonitor.class);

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
        return new PeerMonitor(rank, processes, parentFolder, UUID.nameUUIDFromBytes(id.toBytes()) + ".failed");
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
        if (notice == null || allFindOut || publishedFailure() != null) {
            return;
        }
        try {
            RendezvousFolder folder = RendezvousFolder.open(parentFolder);
            folder.deleteAbandoned();
            folder.write(notice, "Rank " + rank + " gave up. " + failure.getMessage());
        } catch (IOException | CollectiveException e) {
            LOG.warn("The other ranks will learn of a failure only at their time-out. {}", e.getMessage());
        }
    }

    /** The failure that a rank has published, if any can be read now. */
    public @Nullable CollectiveException publishedFailure() {
        try {
            if (notice == null
                    || !Files.exists(RendezvousFolder.locate(parentFolder).resolve(notice))) {
                return null;
            }
            String message = RendezvousFolder.open(parentFolder).read(notice);
            return message == null ? null : new CollectiveException(message);
        } catch (IOException | CollectiveException e) {
            LOG.debug("Cannot read a rank's failure notice.", e);
            return null;
        }
    }
}
