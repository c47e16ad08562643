package dev.hotbay.shared.driver;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.spi.BatchedCopies;
import dev.hotbay.device.spi.BlockingWaits;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.Kernels;
import dev.hotbay.device.spi.PeerCopies;
import dev.hotbay.device.spi.StreamQueries;
import dev.hotbay.device.spi.Streams;
import dev.hotbay.device.spi.StridedCopies;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What a library can do, by its symbols and its devices. It is filled in before the driver serves. */
public final class Abilities {
    private static final Set<Class<?>> ON_STREAMS = Set.of(
            Graphs.class,
            PeerCopies.class,
            StridedCopies.class,
            BatchedCopies.class,
            BlockingWaits.class,
            StreamQueries.class,
            Kernels.class);

    private final NativeLibrary library;
    private final Set<Class<?>> lacking = new HashSet<>();
    private final List<String> limitations = new ArrayList<>();

    Abilities(NativeLibrary library) {
        this.library = library;
    }

    /** Names functions without which the driver can do nothing. */
    public void essential(CFunction... functions) {
        Optional<String> missing = library.missing(functions);
        if (missing.isPresent()) {
            throw new UnavailableException(missing.get() + " It is too old, or not the right library.");
        }
    }

    /** Names the functions of one of the SPI's abilities. {@link Streams} comes before those that build on it. */
    public void optional(Class<?> ability, String description, CFunction... functions) {
        if (ON_STREAMS.contains(ability) && !has(Streams.class)) {
            withdraw(ability, description, "the vendor's streams are needed.");
        } else {
            library.missing(functions).ifPresent(reason -> withdraw(ability, description, reason));
        }
    }

    /** Takes an ability away, for the first reason that is given. */
    public void withdraw(Class<?> ability, String description, String reason) {
        if (lacking.add(ability)) {
            limited(description, reason);
        }
    }

    /** Names the functions of a single operation, which then fails by itself. */
    public void optional(String description, CFunction... functions) {
        library.missing(functions).ifPresent(reason -> limited(description, reason));
    }

    /** Notes something that the driver does not do, and why. */
    public void limited(String description, String reason) {
        limitations.add("No " + description + ": " + reason);
    }

    boolean has(Class<?> ability) {
        return !lacking.contains(ability);
    }

    List<String> limitations() {
        return List.copyOf(limitations);
    }
}
