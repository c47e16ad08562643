package dev.hotbay.demo.internal;

import java.net.URI;
import java.nio.file.Path;
import java.util.Optional;

/**
 * What the demo is asked to do.
 *
 * @param device a device's id, or a kind, of which each rank takes a device of its own if there are enough
 * @param label what follows the device's id wherever it is shown
 * @param driver the jar of that device's driver
 * @param hostDriver the jar of the host's driver
 * @param checkpoint empty for a sample
 */
record Plan(String device, String label, URI driver, URI hostDriver, Optional<Path> checkpoint) {
    /** Reads the arguments, which come in the order of this record. */
    static Plan of(String[] arguments) {
        return new Plan(
                arguments[0],
                arguments[1],
                URI.create(arguments[2]),
                URI.create(arguments[3]),
                arguments.length > 4 ? Optional.of(Path.of(arguments[4])) : Optional.empty());
    }
}
