package dev.hotbay.collective.internal.bootstrap;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.internal.bootstrap.TransportSelector.Selection;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.CollectiveProvider.Reach;
import dev.hotbay.collective.spi.HostTransport;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.Transport;
import dev.hotbay.device.Device;
import dev.hotbay.shared.text.Text;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One rank's way to a connected transport: meet the others, select with them, connect. Used once. */
public final class Bootstrap implements Roster {
    private static final String FAILED = "!";

    private final List<CollectiveProvider> providers;
    private final Device device;
    private final CollectiveSettings settings;
    private final int rank;
    private final int size;
    private Rendezvous rendezvous = List::of;
    private byte[] id = new byte[0];
    private Origin origin = Origin.ELSEWHERE;
    private String whyNotMpi = "it needs its library, and joins only the whole world that mpirun started.";

    /** How the ranks met, which a split needs to know. */
    public enum Origin {
        /** In the rendezvous folder, so those on one kernel share files. */
        FOLDER,
        /** As MPI's whole world, in its order. */
        MPI_WORLD,
        /** By a vendor's id, or as a part of MPI's world. */
        ELSEWHERE
    }

    /**
     * The outcome.
     *
     * @param transport null for a single rank that needs none
     * @param checkAgreement whether any rank wants calls compared
     */
    public record Result(
            Selection selection,
            @Nullable Transport transport,
            boolean checkAgreement,
            PeerMonitor peers,
            Origin origin) {}

    /** For one rank, among these providers. */
    public Bootstrap(
            List<CollectiveProvider> providers, Device device, CollectiveSettings settings, int rank, int size) {
        this.providers = providers;
        this.device = device;
        this.settings = settings;
        this.rank = rank;
        this.size = size;
    }

    /**
     * Sets up the JDK's source of random ids and its digests. That reads files, and a first use during a shortage of file
     * descriptors would leave those classes broken for the life of the JVM.
     */
    public static void initialize() {
        var _ = UUID.nameUUIDFromBytes(CommunicatorId.issue("", new byte[0]).toBytes());
    }

    /** Makes an id to carry, with a vendor's inside if one can serve the device. */
    public static byte[] newId(List<CollectiveProvider> providers, Device device, CollectiveSettings settings) {
        for (CollectiveProvider provider : providers) {
            if (provider.reach() == Reach.NETWORK
                    && provider.deviceKind().equals(RankInfo.kindOf(device))
                    && (settings.transport().isEmpty() || settings.transport().equals(provider.name()))
                    && provider.whyUnavailable().isEmpty()) {
                return CommunicatorId.issue(provider.name(), provider.newId(device))
                        .toBytes();
            }
        }
        return CommunicatorId.issue("", new byte[0]).toBytes();
    }

    /** Joins the launcher's whole world. */
    public Result asWorld(LauncherEnvironment launch) {
        for (CollectiveProvider provider : providers) {
            boolean wanted = provider.name().equals(settings.transport());
            if (provider.reach() == Reach.MPI_WORLD
                    && (size == 1 ? wanted : launch.byMpi())
                    && provider.whyUnavailable().isEmpty()) {
                origin = Origin.MPI_WORLD;
                return overMpi(provider, (HostTransport) provider.connect(this));
            }
        }
        return inFolder("the world of the job (" + launch.job() + ")");
    }

    /** Joins the ranks that give the same subject in the rendezvous folder. */
    public Result inFolder(String subject) {
        origin = Origin.FOLDER;
        if (size > 1) {
            rendezvous = new FolderRendezvous(settings.rendezvousFolder(), subject, rank, size, settings.timeout());
        }
        return selectAndConnect(null, null);
    }

    /** The ranks may have no folder in common, so a vendor's id leads straight to that vendor. */
    public Result byId(byte[] bytes) {
        CommunicatorId carried = CommunicatorId.parse(bytes);
        String named = carried.transport();
        if (named.isEmpty()
                || !(settings.transport().isEmpty() || settings.transport().equals(named))) {
            return inFolder("the communicator with id " + carried.token());
        }
        CollectiveProvider provider = providers.stream()
                .filter(candidate -> candidate.name().equals(named))
                .findFirst()
                .orElse(null);
        String obstacle = provider == null ? "it is not installed." : obstacle(provider, null);
        if (provider == null || !obstacle.isEmpty()) {
            throw new CollectiveException(
                    "The id is for " + Text.printable(named) + ", which cannot serve rank " + rank + ": " + obstacle);
        }
        id = Base64.getDecoder().decode(carried.vendorId());
        Selection selection = new Selection(provider, false, "Rank 0 made the id for " + named + ".");
        PeerMonitor peers = PeerMonitor.of(rank, List.of(), settings.rendezvousFolder(), carried);
        return new Result(selection, provider.connect(this), true, peers, origin);
    }

    /** Joins a group whose ranks talk through the communicator that they split from. */
    Result through(Rendezvous parent, Origin parentOrigin, boolean parentIsOnMpi) {
        rendezvous = parent;
        origin = parentOrigin == Origin.FOLDER ? Origin.FOLDER : Origin.ELSEWHERE;
        if (parentIsOnMpi) {
            whyNotMpi = "this revision of it can split only the whole world. Upgrade it, or split that instead.";
        }
        return selectAndConnect(null, null);
    }

    /** Joins ranks that MPI has connected already, and closes that connection if a better transport serves them. */
    Result overMpi(CollectiveProvider mpi, HostTransport world) {
        boolean chosen = false;
        try {
            rendezvous = TransportRendezvous.over(world, size, settings.timeout());
            Result joined = selectAndConnect(mpi, world);
            chosen = mpi.equals(joined.selection().provider());
            return joined;
        } finally {
            if (!chosen) {
                world.close();
            }
        }
    }

    private Result selectAndConnect(@Nullable CollectiveProvider mpi, @Nullable Transport mpiWorld) {
        Map<String, String> obstacles = new TreeMap<>();
        providers.forEach(provider -> obstacles.put(provider.name(), obstacle(provider, mpi)));
        RankInfo own = RankInfo.of(size, device, settings, obstacles, origin == Origin.FOLDER);
        List<RankInfo> ranks =
                exchange(own.encode()).stream().map(RankInfo::decode).toList();
        Selection selection = TransportSelector.select(providers, ranks);
        boolean checkAgreement = ranks.stream().anyMatch(RankInfo::checksAgreement);
        CollectiveProvider provider = selection.provider();
        if (provider == null || provider.equals(mpi)) {
            return new Result(selection, provider == null ? null : mpiWorld, checkAgreement, PeerMonitor.NONE, origin);
        }
        PeerMonitor peers = PeerMonitor.NONE;
        if (provider.reach() == Reach.NETWORK) {
            CommunicatorId shared = shareId(provider);
            id = Base64.getDecoder().decode(shared.vendorId());
            peers = PeerMonitor.of(rank, ranks, settings.rendezvousFolder(), shared);
        }
        return new Result(selection, provider.connect(this), checkAgreement, peers, origin);
    }

    /** Loads no library that this communicator could not use. */
    private String obstacle(CollectiveProvider provider, @Nullable CollectiveProvider mpi) {
        String kind = provider.deviceKind();
        if (!kind.equals(RankInfo.HOST) && !kind.equals(device.kind())) {
            return "it moves " + kind + " memory, and the device is " + device.id() + ".";
        }
        if (provider.reach() == Reach.MPI_WORLD && !provider.equals(mpi)) {
            Optional<String> absent =
                    provider.name().equals(settings.transport()) ? provider.whyUnavailable() : Optional.empty();
            return absent.orElse(whyNotMpi);
        }
        return provider.whyUnavailable().orElse("");
    }

    private CommunicatorId shareId(CollectiveProvider provider) {
        String offer;
        try {
            offer = rank == 0
                    ? new String(
                            CommunicatorId.issue(provider.name(), provider.newId(device))
                                    .toBytes(),
                            StandardCharsets.UTF_8)
                    : "";
        } catch (RuntimeException e) {
            exchange(FAILED + e.getMessage());
            throw e;
        }
        String answer = exchange(offer).getFirst();
        if (answer.startsWith(FAILED)) {
            throw new CollectiveException("Rank 0 could not make an id: " + answer.substring(FAILED.length()));
        }
        return CommunicatorId.parse(answer.getBytes(StandardCharsets.UTF_8));
    }

    @Override
    public List<String> exchange(String message) {
        return rendezvous.exchange(message);
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public Device device() {
        return device;
    }

    @Override
    public byte[] id() {
        return id.clone();
    }

    @Override
    public Duration timeout() {
        return settings.timeout();
    }

    @Override
    public boolean mayFallBack() {
        return settings.fallback();
    }
}
