package dev.hotbay.itests.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.Hotbay;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Live;
import dev.hotbay.itests.Retry;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageFile;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.osgi.framework.Bundle;
import org.osgi.framework.FrameworkUtil;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;

/** A running Hotbay with one emulated vendor. */
final class EmulatedStack implements AutoCloseable {
    final Hotbay hotbay;
    final Device device;
    final Storage storage;
    private final Emulator vendor;

    EmulatedStack(Emulator vendor, Map<String, String> settings) {
        assumeTrue(vendor.isAvailable() || "true".equals(System.getenv("CI")), "Run cnf/setup/headers.sh.");
        this.vendor = vendor;
        vendor.reset();
        Map<String, String> all = new HashMap<>(vendor.settings());
        all.putAll(settings);
        hotbay = Hotbay.start(all);
        device = hotbay.service(Devices.class).get(vendor.kind() + ":0");
        storage = hotbay.service(Storage.class);
    }

    StorageFile open(Path path, Storage.Mode mode) {
        return storage.open(path, mode, device.scope());
    }

    /** Zeros at an address that is a multiple of 4 KiB, as hipFile needs it. */
    Buffer allocateAligned(int bytes) {
        try (Buffer padded = device.allocateZeroed(bytes + 4096L)) {
            return padded.slice(Math.floorMod(-padded.address(), 4096), bytes);
        }
    }

    Scope stagingScope() {
        return hotbay.service(Scopes.class).list().stream()
                .filter(scope -> scope.name().equals("dev.hotbay.storage"))
                .findAny()
                .orElseThrow();
    }

    String call(String name) {
        return (vendor == Emulator.CUDA ? "cuFile" : "hipFile") + name;
    }

    Route.Kind bestKind() {
        return vendor == Emulator.CUDA ? Route.Kind.DIRECT : Route.Kind.UNKNOWN;
    }

    Bundle provider() {
        return Arrays.stream(hotbay.context().getBundles())
                .filter(bundle -> bundle.getSymbolicName().equalsIgnoreCase("dev.hotbay.storage." + call("")))
                .findAny()
                .orElseThrow();
    }

    /** Forbids fallbacks until closed. Settings arrive later, so a transfer that falls back shows when they have. */
    AutoCloseable requireDirect(Runnable fallingBack) throws IOException {
        Configuration settings = hotbay.service(ConfigurationAdmin.class).getConfiguration("hotbay.storage", "?");
        settings.update(FrameworkUtil.asDictionary(Map.of("direct", "required")));
        eventually(() -> assertThatThrownBy(fallingBack::run));
        return () -> {
            settings.update(FrameworkUtil.asDictionary(Map.of("direct", "auto")));
            eventually(() -> assertThatCode(fallingBack::run).doesNotThrowAnyException());
        };
    }

    void awaitNothingHeld() {
        eventually(() -> {
            assertThat(vendor.live()).doesNotContainKeys(Live.FILE_HANDLES, Live.FILE_BUFFERS, Live.FILE_STREAMS);
            assertThat(device.scope().usedBytes()).isZero();
            assertThat(stagingScope().usedBytes()).isZero();
        });
    }

    static void eventually(Runnable assertion) {
        Retry.within(Duration.ofSeconds(20), assertion);
    }

    @Override
    public void close() {
        hotbay.close();
        eventually(() -> assertThat(vendor.live(Live.FILE_DRIVERS)).isZero());
    }
}
