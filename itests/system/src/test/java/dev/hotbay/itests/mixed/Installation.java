package dev.hotbay.itests.mixed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.Hotbay;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.emulators.Live;
import dev.hotbay.itests.Retry;
import dev.hotbay.itests.Upgrade;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;

/** A running Hotbay, whose driver can be upgraded, stopped and started as an operator would. */
final class Installation implements AutoCloseable {
    final Platform platform;
    final Path folder;
    final Hotbay hotbay;

    /** What the vendor has alive that is not this Hotbay's to release. */
    private Map<Live, Long> baseline;

    private volatile Bundle driver;

    Installation(Platform platform, Path folder) {
        this.platform = platform;
        this.folder = folder;
        resetVendor();
        baseline = live();
        hotbay = Hotbay.start(platform.settings());
        driver = Arrays.stream(hotbay.context().getBundles())
                .filter(bundle -> bundle.getSymbolicName().equals("dev.hotbay.driver." + platform.kind()))
                .findAny()
                .orElseThrow();
    }

    Device device(String id) {
        return hotbay.service(Devices.class).get(id);
    }

    void upgradeDriver() throws IOException, BundleException {
        driver = Upgrade.replace(hotbay, driver);
    }

    void stopDriver() throws BundleException {
        driver.stop();
    }

    /** Starts the driver afresh. With nothing open, the vendor must have got everything back in between. */
    void restartDriver(boolean releaseWasRefused) throws BundleException {
        driver.stop();
        if (releaseWasRefused) {
            baseline = live();
        }
        Retry.within(World.SOON, () -> {
            Map<Live, Long> left = live();
            left.entrySet().removeIf(count -> count.getValue() <= baseline.getOrDefault(count.getKey(), 0L));
            assertThat(left).as("alive at the vendor, beyond %s", baseline).isEmpty();
        });
        baseline = live();
        resetVendor();
        driver.start();
    }

    @Override
    public void close() {
        resetVendor();
        hotbay.close();
    }

    private Map<Live, Long> live() {
        Map<Live, Long> live = platform.emulator == null ? new EnumMap<>(Live.class) : platform.emulator.live();
        live.remove(Live.FILE_DRIVERS); // The storage bundle's, which stays.
        return live;
    }

    private void resetVendor() {
        if (platform.emulator != null) {
            platform.emulator.reset();
        }
    }
}
