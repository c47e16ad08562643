package dev.hotbay.collective.spi;

import dev.hotbay.device.Device;
import java.util.Optional;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * The service that a transport's bundle registers, even where its library is missing. Hotbay reports its status, and
 * hands all its transports over to another revision, or closes them, before the service is gone.
 *
 * <p>Providers are thin. Hotbay checks arguments, holds memory, orders calls, finds the ranks, stages device memory,
 * composes missing operations and watches for time-outs. Any thread may call a provider, virtual ones included.
 */
@ConsumerType
public interface CollectiveProvider {
    /** {@return the name that users see and choose by, such as "nccl"} */
    String name();

    /** {@return which ranks this provider can join} */
    Reach reach();

    /** {@return the kind of device whose memory it moves, such as "cuda"; "host" for a {@link HostTransport}} */
    String deviceKind();

    /**
     * Loads the library if that has not yet worked. Never throws, and involves no other rank.
     *
     * @return why the provider cannot serve, with the remedy; empty if it can
     */
    Optional<String> whyUnavailable();

    /** {@return what an available provider offers, such as its library's version, for people to read} */
    default String describe() {
        return "available";
    }

    /** Forgets that the library was missing, so that the next question looks for it again. */
    default void rescan() {}

    /**
     * Makes the vendor's unique id, on rank 0. Hotbay carries it to every rank's {@link Roster#id()}.
     *
     * @param device rank 0's device
     * @return the id; empty for a provider that needs none
     */
    default byte[] newId(Device device) {
        return new byte[0];
    }

    /**
     * Joins the ranks, all of which make this call. Waits no longer than the roster's time-out.
     *
     * @param roster who takes part
     * @return a {@link HostTransport} if the device kind is "host", else a {@link DeviceTransport}
     */
    Transport connect(Roster roster);

    /**
     * Continues a connection that another revision made, without involving any other rank. Hotbay gives the new
     * transport all later calls, and drops the old one unclosed. It may also drop the new one, and the connection may be
     * in use or closing meanwhile, so this must not touch or acquire anything.
     *
     * @param handle from {@link Transport#handOver()} of a provider with the same name
     * @return a transport of the same kind; empty if this provider takes over nothing
     * @throws RuntimeException with the reason, if it cannot read this handle
     * @since 1.1
     */
    default Optional<Transport> takeOver(TransportHandle handle) {
        return Optional.empty();
    }

    /** Which ranks a provider can join. */
    enum Reach {
        /** Ranks on one machine. */
        MACHINE,
        /**
         * Exactly the world of an MPI launcher, numbered as it numbered them. Such a provider needs no id and no
         * exchange, so Hotbay connects it first, and its all-gather carries the other providers' ids.
         */
        MPI_WORLD,
        /** Any ranks that have its id, each on a device of its own. */
        NETWORK
    }
}
