package dev.hotbay.collective.internal.bootstrap;

import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.internal.bootstrap.Bootstrap.Origin;
import dev.hotbay.collective.internal.provider.TransportLink.Served;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.HostTransport;
import dev.hotbay.collective.spi.SplittableTransport;
import dev.hotbay.collective.spi.Transport;
import dev.hotbay.device.Device;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One rank's part in splitting a communicator. Each group is bootstrapped like any communicator, with the parent for its
 * rendezvous, so it needs nothing new of a transport. Only MPI, which connects no ranks but its world, splits itself.
 */
public final class Split {
    private static final int ENTRY_BYTES = 3 * Integer.BYTES;

    private final Parent parent;
    private final int color;
    private final @Nullable Served mpi;
    private final boolean allSplitNatively;
    private final List<Integer> members;

    /** The communicator that splits, whose other calls are kept out meanwhile. */
    public interface Parent {
        /** This rank in it. */
        int rank();

        /** Its number of ranks. */
        int size();

        /** Its device. */
        Device device();

        /** Its settings, with its present time-out. */
        CollectiveSettings settings();

        /** How its ranks met. */
        Origin origin();

        /** Its transport, if that is MPI. */
        @Nullable
        Served mpi();

        /** Gives every rank all ranks' bytes, and breaks the communicator if that fails. */
        byte[] allGather(byte[] own);

        /** Runs a step that all ranks take together, and breaks the communicator if that fails. */
        <T> T together(Supplier<T> step);
    }

    private record Entry(int rank, int color, int key, boolean splitsNatively) {}

    /** Finds out with the other ranks who is in this rank's group. */
    public Split(Parent parent, int color, int key) {
        this.parent = parent;
        this.color = color;
        this.mpi = parent.mpi();
        // Ranks may run different revisions, so they agree on that too.
        boolean splitsNatively = mpi != null && mpi.transport() instanceof SplittableTransport;
        ByteBuffer all = ByteBuffer.wrap(parent.allGather(ByteBuffer.allocate(ENTRY_BYTES)
                .putInt(color)
                .putInt(key)
                .putInt(splitsNatively ? 1 : 0)
                .array()));
        List<Entry> entries = IntStream.range(0, parent.size())
                .mapToObj(rank -> new Entry(rank, all.getInt(), all.getInt(), all.getInt() != 0))
                .toList();
        this.allSplitNatively = entries.stream().allMatch(Entry::splitsNatively);
        this.members = entries.stream()
                .filter(entry -> entry.color() == color)
                .sorted(Comparator.comparingInt(Entry::key))
                .map(Entry::rank)
                .toList();
    }

    /** This rank in its group. */
    public int rank() {
        return members.indexOf(parent.rank());
    }

    /** The number of ranks in its group. */
    public int size() {
        return members.size();
    }

    /** Connects the group; returns null for a rank that stays out, once it has done its part for the others. */
    public Bootstrap.@Nullable Result connect(List<CollectiveProvider> providers) {
        if (mpi != null && (allSplitNatively || parent.origin() == Origin.MPI_WORLD)) {
            return overMpi(mpi, providers);
        }
        GroupRendezvous rendezvous =
                new GroupRendezvous(new TransportRendezvous(parent::allGather, parent.size()), members);
        Bootstrap.Result joined;
        try {
            joined = color == Communicator.NO_COLOR
                    ? null
                    : bootstrap(providers).through(rendezvous, parent.origin(), mpi != null);
        } catch (RuntimeException | Error e) {
            try {
                rendezvous.finish(e);
            } catch (RuntimeException alsoBroken) {
                e.addSuppressed(alsoBroken);
            }
            throw e;
        }
        try {
            rendezvous.finish(null);
        } catch (RuntimeException | Error e) {
            discard(joined == null ? null : joined.transport());
            throw e;
        }
        return joined;
    }

    private Bootstrap.@Nullable Result overMpi(Served served, List<CollectiveProvider> providers) {
        HostTransport group = parent.together(() -> connectByMpi(served));
        if (color == Communicator.NO_COLOR) {
            group.close();
            return null;
        }
        // The group's transport has the classes of the parent's revision, whichever serves by now.
        CollectiveProvider maker = served.provider();
        Stream<CollectiveProvider> others =
                providers.stream().filter(other -> !other.name().equals(maker.name()));
        return bootstrap(Stream.concat(Stream.of(maker), others).toList()).overMpi(maker, group);
    }

    private HostTransport connectByMpi(Served served) {
        if (allSplitNatively) {
            int lowestMember = members.stream().min(Comparator.naturalOrder()).orElseThrow();
            return ((SplittableTransport) served.transport())
                    .split(lowestMember, rank(), parent.settings().timeout());
        }
        Bootstrap world = new Bootstrap(List.of(), parent.device(), parent.settings(), parent.rank(), parent.size());
        return new SubgroupTransport((HostTransport) served.provider().connect(world), members, rank());
    }

    private Bootstrap bootstrap(List<CollectiveProvider> providers) {
        return new Bootstrap(providers, parent.device(), parent.settings(), rank(), size());
    }

    private void discard(@Nullable Transport transport) {
        if (transport instanceof HostTransport) {
            transport.close();
        } else if (transport != null) {
            transport.abort();
            var _ = parent.device().releaseForeign(transport::close);
        }
    }
}
