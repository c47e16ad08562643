package dev.hotbay.device.internal;

import dev.hotbay.core.DriverGoneException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The only reference from devices to their driver, so that an upgrade is one write and leaving frees its classes. */
final class DriverLink {
    final String kind;

    /** The first revision's. Streams and graphs were built on them, so a successor's extra ones go unused. */
    private final Set<Class<?>> abilities;

    private volatile @Nullable Revision serving;

    DriverLink(String kind, Revision first) {
        this.kind = kind;
        abilities = first.abilities();
        serving = first;
    }

    boolean has(Class<?> ability) {
        return abilities.contains(ability);
    }

    Set<Class<?>> abilities() {
        return abilities;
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

    DriverGoneException gone() {
        return new DriverGoneException("The " + kind + " driver has stopped, so its devices take no new work. "
                + "Close what you hold, and get the device again once a driver is installed.");
    }
}
