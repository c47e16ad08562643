package dev.hotbay.device.spi;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * The ability to say where a vendor differs from what Hotbay assumes. Each method is asked once, and has a default.
 *
 * @since 1.1
 */
@ConsumerType
public interface DriverTraits {
    /** {@return the bytes past the end of a block of device memory that the vendor's operators may touch; by default 0} */
    default long blockPadding() {
        return 0;
    }

    /** {@return whether a free or a synchronisation on one device breaks captures on the others; by default not} */
    default boolean capturesSpanDevices() {
        return false;
    }

    /** {@return whether {@link Streams#waitForEvent} takes an event of this driver's other devices; by default not} */
    default boolean eventsSpanDevices() {
        return false;
    }

    /** {@return whether {@link Streams#isEventDone} breaks a capture that the event's stream began later; by default not} */
    default boolean pollsBreakCaptures() {
        return false;
    }

    /**
     * {@return whether {@link Graphs} records what other libraries queue on a capturing stream, as by default} If not,
     * Hotbay keeps the calls of a capture that has such work, and makes them again on each replay.
     */
    default boolean capturesForeignWork() {
        return true;
    }

    /** {@return whether its devices may be the default one without the setting {@code preferred}, as by default} */
    default boolean isDefaultCandidate() {
        return true;
    }
}
