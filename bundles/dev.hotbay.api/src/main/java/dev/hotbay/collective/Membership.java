package dev.hotbay.collective;

import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How the ranks of a communicator find each other, and which of them the caller is. Immutable. Ranks that meet by
 * name or by id may be processes, or threads of one process.
 */
public final class Membership {
    private static final Membership WORLD = new Membership(null, null, 0, 0, null, null);

    private final @Nullable String name;
    private final byte @Nullable [] id;
    private final int rank;
    private final int size;
    private final @Nullable Duration timeout;
    private final @Nullable String transport;

    private Membership(
            @Nullable String name,
            byte @Nullable [] id,
            int rank,
            int size,
            @Nullable Duration timeout,
            @Nullable String transport) {
        this.name = name;
        this.id = id;
        this.rank = rank;
        this.size = size;
        this.timeout = timeout;
        this.transport = transport;
    }

    /** {@return all ranks of this process's launcher, numbered as it numbered them} */
    public static Membership world() {
        return WORLD;
    }

    /**
     * Ranks that meet under a name in the user's rendezvous folder. Names are private to the launcher's job, where there
     * is one, and can be used again once the communicator is formed. This is how survivors regroup after a failure.
     *
     * @param name any text that the ranks agree on
     * @param rank the caller's rank, from 0
     * @param size the number of ranks
     * @return the membership
     */
    public static Membership named(String name, int rank, int size) {
        checkRank(rank, size);
        return new Membership(Objects.requireNonNull(name, "name"), null, rank, size, null, null);
    }

    /**
     * Ranks that were all given one id, such as servers that were started separately.
     *
     * @param id what {@link Collectives#newId} returned on rank 0
     * @param rank the caller's rank, from 0
     * @param size the number of ranks
     * @return the membership
     */
    public static Membership byId(byte[] id, int rank, int size) {
        checkRank(rank, size);
        return new Membership(null, id.clone(), rank, size, null, null);
    }

    /**
     * Replaces the setting {@code collective.timeout}, for forming the communicator and for its calls.
     *
     * @param limit the longest wait for another rank
     * @return the changed membership
     */
    public Membership withTimeout(Duration limit) {
        if (!limit.isPositive()) {
            throw new IllegalArgumentException("A time-out must be positive, not " + limit + ".");
        }
        return new Membership(name, id, rank, size, limit, transport);
    }

    /**
     * Replaces the setting {@code collective.transport}: forming fails unless this transport can serve.
     *
     * @param required "shm", "mpi", "nccl", "rccl", "hccl", or the name of another provider
     * @return the changed membership
     */
    public Membership withTransport(String required) {
        return new Membership(name, id, rank, size, timeout, Objects.requireNonNull(required, "required"));
    }

    /** {@return whether this is the launcher's world, whose rank and size {@link Collectives} knows} */
    public boolean isWorld() {
        return name == null && id == null;
    }

    /** {@return the name, if the ranks meet by name} */
    public Optional<String> name() {
        return Optional.ofNullable(name);
    }

    /** {@return a copy of the id, if the ranks meet by id} */
    public Optional<byte[]> id() {
        return Optional.ofNullable(id).map(byte[]::clone);
    }

    /** {@return the caller's rank; 0 for the world} */
    public int rank() {
        return rank;
    }

    /** {@return the number of ranks; 0 for the world} */
    public int size() {
        return size;
    }

    /** {@return the time-out, if one was given} */
    public Optional<Duration> timeout() {
        return Optional.ofNullable(timeout);
    }

    /** {@return the required transport, if one was given} */
    public Optional<String> transport() {
        return Optional.ofNullable(transport);
    }

    private static void checkRank(int rank, int size) {
        if (rank < 0 || rank >= size) {
            throw new IllegalArgumentException("There is no rank " + rank + " among " + size + "; ranks count from 0.");
        }
    }
}
