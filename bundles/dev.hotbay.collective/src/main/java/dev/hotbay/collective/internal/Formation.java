package dev.hotbay.collective.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.CollectiveProvider.Reach;
import dev.hotbay.collective.spi.HostTransport;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.Transport;
import dev.hotbay.device.Device;
import dev.hotbay.shared.text.Text;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One rank's way to a connected transport: meet the others, choose with them, connect. Used once. */
final class Formation implements Roster {
    private static final String FAILED = "!";

    private final List<CollectiveProvider> providers;
    private final Device device;
    private final Options options;
    private final int rank;
    private final int size;
    private Rendezvous rendezvous = List::of;
    private byte[] id = new byte[0];

    /**
     * The outcome.
     *
     * @param transport null for a single rank that needs none
     * @param checkAgreement whether any rank wants calls compared
     */
    record Link(Choice choice, @Nullable Transport transport, boolean checkAgreement, Neighbours neighbours) {}

    Formation(List<CollectiveProvider> providers, Device device, Options options, int rank, int size) {
        this.providers = providers;
        this.device = device;
        this.options = options;
        this.rank = rank;
        this.size = size;
    }

    /** Makes an id to carry, with a vendor's inside if one can serve the device. */
    static Ticket issueTicket(List<CollectiveProvider> providers, Device device, Options options) {
        for (CollectiveProvider provider : providers) {
            if (provider.reach() == Reach.NETWORK
                    && provider.deviceKind().equals(Greeting.kindOf(device))
                    && (options.transport().isEmpty() || options.transport().equals(provider.name()))
                    && provider.whyUnavailable().isEmpty()) {
                return Ticket.issue(provider.name(), provider.newId(device));
            }
        }
        return Ticket.issue("", new byte[0]);
    }

    Link asWorld(Launch launch) {
        for (CollectiveProvider provider : providers) {
            boolean wanted = provider.name().equals(options.transport());
            if (provider.reach() == Reach.MPI_WORLD
                    && (size == 1 ? wanted : launch.byMpi())
                    && provider.whyUnavailable().isEmpty()) {
                return overMpi(provider);
            }
        }
        return inFolder("the world of the job (" + launch.job() + ")");
    }

    Link inFolder(String subject) {
        if (size > 1) {
            rendezvous = new FolderRendezvous(options.rendezvousFolder(), subject, rank, size, options.timeout());
        }
        return chooseAndConnect(null, null);
    }

    /** The ranks may have no folder in common, so a vendor's id leads straight to that vendor. */
    Link withTicket(Ticket ticket) {
        String named = ticket.transport();
        if (named.isEmpty()
                || !(options.transport().isEmpty() || options.transport().equals(named))) {
            return inFolder("the communicator with id " + ticket.token());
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
        id = Base64.getDecoder().decode(ticket.vendorId());
        Choice choice = new Choice(provider, false, "Rank 0 made the id for " + named + ".");
        return new Link(choice, provider.connect(this), true, Neighbours.NONE);
    }

    private Link overMpi(CollectiveProvider mpi) {
        HostTransport world = (HostTransport) mpi.connect(this);
        boolean chosen = false;
        try {
            rendezvous = new TransportRendezvous(world, size, options.timeout());
            Link link = chooseAndConnect(mpi, world);
            chosen = mpi.equals(link.choice().provider());
            return link;
        } finally {
            if (!chosen) {
                world.close();
            }
        }
    }

    private Link chooseAndConnect(@Nullable CollectiveProvider mpi, @Nullable Transport mpiWorld) {
        Map<String, String> obstacles = new TreeMap<>();
        providers.forEach(provider -> obstacles.put(provider.name(), obstacle(provider, mpi)));
        Greeting own = Greeting.of(size, device, options, obstacles, mpi == null);
        List<Greeting> ranks =
                exchange(own.encode()).stream().map(Greeting::decode).toList();
        Choice choice = Choice.among(providers, ranks);
        boolean checkAgreement = ranks.stream().anyMatch(Greeting::checksAgreement);
        CollectiveProvider provider = choice.provider();
        if (provider == null || provider.equals(mpi)) {
            return new Link(choice, provider == null ? null : mpiWorld, checkAgreement, Neighbours.NONE);
        }
        Neighbours neighbours = Neighbours.NONE;
        if (provider.reach() == Reach.NETWORK) {
            neighbours = Neighbours.of(own, ranks);
            shareId(provider);
        }
        return new Link(choice, provider.connect(this), checkAgreement, neighbours);
    }

    /** Loads no library that this communicator could not use. */
    private String obstacle(CollectiveProvider provider, @Nullable CollectiveProvider mpi) {
        String kind = provider.deviceKind();
        if (!kind.equals(Greeting.HOST) && !kind.equals(device.kind())) {
            return "it moves " + kind + " memory, and the device is " + device.id() + ".";
        }
        if (provider.reach() == Reach.MPI_WORLD && !provider.equals(mpi)) {
            Optional<String> absent =
                    provider.name().equals(options.transport()) ? provider.whyUnavailable() : Optional.empty();
            return absent.orElse("it needs its library, and joins only the whole world that mpirun started.");
        }
        return provider.whyUnavailable().orElse("");
    }

    private void shareId(CollectiveProvider provider) {
        String offer;
        try {
            offer = rank == 0 ? Base64.getEncoder().encodeToString(provider.newId(device)) : "";
        } catch (RuntimeException e) {
            exchange(FAILED + e.getMessage());
            throw e;
        }
        String answer = exchange(offer).getFirst();
        if (answer.startsWith(FAILED)) {
            throw new CollectiveException("Rank 0 could not make an id: " + answer.substring(FAILED.length()));
        }
        id = Base64.getDecoder().decode(answer);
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
        return options.timeout();
    }

    @Override
    public boolean mayFallBack() {
        return options.fallback();
    }
}
