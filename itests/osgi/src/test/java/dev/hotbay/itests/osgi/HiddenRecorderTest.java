package dev.hotbay.itests.osgi;

import dev.hotbay.device.Device;
import jdk.jfr.Recording;
import org.junit.Test;

/** By default a framework hides the classes that the flight recorder makes events call. */
public class HiddenRecorderTest extends InFramework {
    @Test
    public void aRecordingDoesNoHarmAndTheLogNamesTheRemedy() throws Exception {
        stack.install("device", "driver.host");
        Device device = Stack.device(stack.application("server"), Vendor.HOST);
        roundTrip(device, 4096);
        try (var log = new Log();
                var recording = new Recording()) {
            recording.start();
            roundTrip(device, 4096);
            log.awaitLine("org.osgi.framework.bootdelegation");
        }
    }
}
