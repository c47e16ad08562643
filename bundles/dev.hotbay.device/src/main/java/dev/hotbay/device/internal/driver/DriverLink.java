package dev.hotbay.device.internal.driver;

import dev.hotbay.core.DriverGoneException;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The only reference from devices to their driver, so that an upgrade is one write and leaving frees its classes. */
public final class DriverLink {
    private final String kind;

    /** The first revision's. Streams and graphs were built on them, so a successor's extra ones go unused. */
    private final Set<Class<?>> essentialAbilities;

    private final Traits traits;
    private final List<VendorContext> contexts;
    private volatile @Nullable Revision serving;

    DriverLink(String kind, Revision first, DeviceThreads threads) {
        this.kind = kind;
        essentialAbilities = first.essentialAbilities();
        traits = first.traits();
        serving = first;
        contexts = IntStream.range(0, first.devices().size())
                .mapToObj(ordinal ->
                        new VendorContext(this, ordinal, first.devices().get(ordinal), threads))
                .toList();
    }

    public String kind() {
        return kind;
    }

    public Traits traits() {
        return traits;
    }

    /** Whether every revision that serves these devices has an ability. */
    public boolean has(Class<?> ability) {
        return essentialAbilities.contains(ability);
    }

    /** An ability of the revision that serves at this moment, for a call that an upgrade need not wait for. */
    public <T> @Nullable T find(Class<T> ability) {
        Revision revision = serving;
        return revision == null ? null : revision.find(ability);
    }

    List<VendorContext> contexts() {
        return contexts;
    }

    Set<Class<?>> essentialAbilities() {
        return essentialAbilities;
    }

    /** Starts a call, which closing the result ends. It never waits, not even during an upgrade. */
    Revision enter() {
        while (true) {
            Revision revision = serving;
            if (revision == null) {
                throw gone();
            }
            revision.enter();
            if (revision == serving) {
                return revision;
            }
            revision.close();
        }
    }

    /** Sends new calls to another revision, or nowhere. The old one's calls go on. */
    void switchTo(@Nullable Revision next) {
        serving = next;
    }

    public DriverGoneException gone() {
        return new DriverGoneException("The " + kind + " driver has stopped, so its devices take no new work. "
                + "Close what you hold, and get the device again once a driver is installed.");
    }
}
