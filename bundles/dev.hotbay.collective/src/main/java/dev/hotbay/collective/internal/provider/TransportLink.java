package dev.hotbay.collective.internal.provider;

import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.CollectiveProvider.Reach;
import dev.hotbay.collective.spi.DeviceTransport;
import dev.hotbay.collective.spi.HostTransport;
import dev.hotbay.collective.spi.Transport;
import dev.hotbay.collective.spi.TransportHandle;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A communicator's only reference to its provider's classes, so that an upgrade is one write. It pauses nobody: a call
 * that is under way ends in the revision in which it began. Any thread may use it.
 */
public final class TransportLink {
    private final String name;
    private final Reach reach;
    private final boolean onDevice;
    /** Null once closed, so that a closed communicator keeps no bundle loaded. */
    private final AtomicReference<@Nullable Served> served;

    /** A transport, and the revision whose classes it has. */
    public record Served(CollectiveProvider provider, Transport transport) {}

    /** Takes over a transport that this provider connected. */
    public TransportLink(CollectiveProvider provider, Transport transport) {
        this.name = provider.name();
        this.reach = provider.reach();
        this.onDevice = transport instanceof DeviceTransport;
        this.served = new AtomicReference<>(new Served(provider, transport));
    }

    /** The provider's name, which all its revisions have. */
    public String name() {
        return name;
    }

    /** The provider's reach. */
    public Reach reach() {
        return reach;
    }

    /** Whether it is a {@link DeviceTransport}. */
    public boolean isOnDevice() {
        return onDevice;
    }

    /** Who serves at this moment. Keep it for one call at most. */
    public Served current() {
        Served now = served.get();
        if (now == null) {
            throw new IllegalStateException("The " + name + " transport is closed.");
        }
        return now;
    }

    /** The transport of this moment. */
    public HostTransport host() {
        return (HostTransport) current().transport();
    }

    /** The transport of this moment. */
    public DeviceTransport device() {
        return (DeviceTransport) current().transport();
    }

    /** Closes the transport, once. */
    public void close() {
        Served last = served.getAndSet(null);
        if (last != null) {
            last.transport().close();
        }
    }

    /** The revision that serves it; null once closed. */
    @Nullable
    CollectiveProvider provider() {
        Served now = served.get();
        return now == null ? null : now.provider();
    }

    /** Passes the transport to another revision, or returns why it stays. One thread at a time may call. */
    Optional<String> moveTo(CollectiveProvider successor) {
        Served before = served.get();
        if (before == null) {
            return Optional.empty();
        }
        try {
            TransportHandle handle = before.transport().handOver().orElse(null);
            if (handle == null) {
                return Optional.of("The old revision cannot hand communicators over.");
            }
            Transport next = successor.takeOver(handle).orElse(null);
            if (!(onDevice ? next instanceof DeviceTransport : next instanceof HostTransport)) {
                return Optional.of("The new revision cannot take communicators over.");
            }
            // It fails only if the transport has been closed meanwhile.
            served.compareAndSet(before, new Served(successor, Objects.requireNonNull(next)));
            return Optional.empty();
        } catch (RuntimeException | LinkageError e) {
            return Optional.of("The new revision refused. " + Providers.reasonOf(e));
        }
    }
}
