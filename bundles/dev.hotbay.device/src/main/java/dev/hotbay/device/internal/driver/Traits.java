package dev.hotbay.device.internal.driver;

import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.DriverTraits;

/** A driver's {@link DriverTraits} as plain values, which keep none of its classes loaded. */
public record Traits(
        long blockPadding,
        boolean capturesSpanDevices,
        boolean eventsSpanDevices,
        boolean pollsBreakCaptures,
        boolean capturesForeignWork,
        boolean defaultCandidate) {
    static Traits of(Driver driver) {
        DriverTraits given = driver.ability(DriverTraits.class).orElse(new DriverTraits() {});
        return new Traits(
                given.blockPadding(),
                given.capturesSpanDevices(),
                given.eventsSpanDevices(),
                given.pollsBreakCaptures(),
                given.capturesForeignWork(),
                given.isDefaultCandidate());
    }
}
