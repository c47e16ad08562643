package dev.hotbay.device.internal.driver;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.spi.BatchedCopies;
import dev.hotbay.device.spi.BlockingWaits;
import dev.hotbay.device.spi.DeviceInfo;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.ExpandableSegments;
import dev.hotbay.device.spi.ExportableMemory;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.HostRegistration;
import dev.hotbay.device.spi.Kernels;
import dev.hotbay.device.spi.PeerCopies;
import dev.hotbay.device.spi.PointerQueries;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.device.spi.StridedCopies;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One revision of a driver that has found its devices, with a count of the calls that are inside it. */
public final class Revision implements AutoCloseable {
    /** Streams, graphs and memory are built on these, so a successor must have those that its predecessor had. */
    private static final List<Class<?>> ESSENTIAL =
            List.of(Streams.class, Graphs.class, HostRegistration.class, PeerCopies.class, ExpandableSegments.class);

    /** Each use has another way or fails by itself, so these may come and go with an upgrade or a rollback. */
    private static final List<Class<?>> DISPENSABLE = List.of(
            StridedCopies.class,
            BatchedCopies.class,
            BlockingWaits.class,
            StreamQueries.class,
            PointerQueries.class,
            Kernels.class,
            ExportableMemory.class);

    private final Driver driver;
    private final List<DeviceInfo> devices;
    private final String handleFormat;
    private final Traits traits;
    private final Map<Class<?>, Object> abilities = new HashMap<>();
    private final AtomicInteger calls = new AtomicInteger();

    /** Loads the vendor's library; throws where it or its devices are absent. */
    Revision(Driver driver) {
        this.driver = driver;
        devices = List.copyOf(driver.devices());
        if (devices.isEmpty()) {
            throw new UnavailableException("The driver found no device.");
        }
        handleFormat = driver.handleFormat();
        traits = Traits.of(driver);
        Stream.concat(ESSENTIAL.stream(), DISPENSABLE.stream())
                .forEach(type -> driver.ability(type).ifPresent(ability -> abilities.put(type, ability)));
    }

    public Driver driver() {
        return driver;
    }

    /** An ability that the caller cannot do without. */
    public <T> T ability(Class<T> type) {
        T ability = find(type);
        if (ability == null) {
            throw new UnavailableException("The %s driver lacks the ability %s. %s"
                    .formatted(driver.kind(), type.getSimpleName(), String.join(" ", driver.limitations()))
                    .strip());
        }
        return ability;
    }

    public <T> @Nullable T find(Class<T> type) {
        return type.cast(abilities.get(type));
    }

    public Streams streams() {
        return ability(Streams.class);
    }

    /** Ends one call. */
    @Override
    public void close() {
        calls.decrementAndGet();
    }

    List<DeviceInfo> devices() {
        return devices;
    }

    String handleFormat() {
        return handleFormat;
    }

    Traits traits() {
        return traits;
    }

    Set<Class<?>> essentialAbilities() {
        return ESSENTIAL.stream().filter(abilities::containsKey).collect(Collectors.toUnmodifiableSet());
    }

    void enter() {
        calls.incrementAndGet();
    }

    boolean isDrained() {
        return calls.get() == 0;
    }
}
