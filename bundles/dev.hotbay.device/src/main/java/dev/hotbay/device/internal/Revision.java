package dev.hotbay.device.internal;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.ExpandableSegments;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.HostRegistration;
import dev.hotbay.device.spi.PeerCopies;
import dev.hotbay.device.spi.Streams;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One revision of a driver that has found its devices, with a count of the calls that are inside it. */
final class Revision implements AutoCloseable {
    private static final List<Class<?>> ABILITIES =
            List.of(Streams.class, Graphs.class, HostRegistration.class, PeerCopies.class, ExpandableSegments.class);

    final Driver driver;
    final List<DeviceInfo> devices;
    final String handleFormat;

    private final Map<Class<?>, Object> abilities = new HashMap<>();
    private final @Nullable Streams streams;
    private final AtomicInteger calls = new AtomicInteger();

    /** Loads the vendor's library; throws where it or its devices are absent. */
    Revision(Driver driver) {
        this.driver = driver;
        devices = List.copyOf(driver.devices());
        if (devices.isEmpty()) {
            throw new UnavailableException("The driver found no device.");
        }
        handleFormat = driver.handleFormat();
        ABILITIES.forEach(type -> driver.ability(type).ifPresent(ability -> abilities.put(type, ability)));
        streams = (Streams) abilities.get(Streams.class);
    }

    Set<Class<?>> abilities() {
        return Set.copyOf(abilities.keySet());
    }

    <T> T ability(Class<T> type) {
        Object ability = abilities.get(type);
        if (ability == null) {
            throw new UnavailableException("The %s driver lacks the ability %s. %s"
                    .formatted(driver.kind(), type.getSimpleName(), String.join(" ", driver.limitations()))
                    .strip());
        }
        return type.cast(ability);
    }

    Streams streams() {
        return streams != null ? streams : ability(Streams.class);
    }

    void enter() {
        calls.incrementAndGet();
    }

    /** Ends one call. */
    @Override
    public void close() {
        calls.decrementAndGet();
    }

    boolean isDrained() {
        return calls.get() == 0;
    }
}
