package dev.hotbay.itests.mixed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.Hotbay;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.emulators.Live;
import dev.hotbay.itests.Retry;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.Version;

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
        Bundle old = driver;
        Version now = old.getVersion();
        var next = new Version(now.getMajor(), now.getMinor(), now.getMicro() + 1);
        driver = hotbay.context().installBundle("upgrade:" + next, repackage(old, next));
        driver.start();
        old.uninstall();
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

    private static InputStream repackage(Bundle bundle, Version version) throws IOException {
        Manifest manifest;
        try (InputStream in = bundle.getEntry(JarFile.MANIFEST_NAME).openStream()) {
            manifest = new Manifest(in);
        }
        manifest.getMainAttributes().putValue(Constants.BUNDLE_VERSION, version.toString());
        var bytes = new ByteArrayOutputStream();
        try (var jar = new JarOutputStream(bytes, manifest)) {
            for (URL entry : Collections.list(bundle.findEntries("/", "*", true))) {
                String name = entry.getPath().substring(1);
                if (!name.endsWith("/") && !name.equals(JarFile.MANIFEST_NAME)) {
                    jar.putNextEntry(new JarEntry(name));
                    try (InputStream in = entry.openStream()) {
                        in.transferTo(jar);
                    }
                }
            }
        }
        return new ByteArrayInputStream(bytes.toByteArray());
    }
}
