package dev.hotbay.rig;

import dev.hotbay.core.Scopes;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.internal.DeviceRuntime;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.PinnedCaches;
import dev.hotbay.driver.host.internal.HostDriver;
import dev.hotbay.pinned.PinnedPool;
import dev.hotbay.pinned.internal.PoolSettings;
import java.util.HashMap;
import java.util.Map;

/** The device and pinned bundles on some drivers, wired by hand. Closing it closes every scope and stops the drivers. */
public final class Rig implements AutoCloseable {
    private static final long BUNDLE = 1;
    private static final String BUNDLE_NAME = "test";

    private final DeviceRuntime runtime = new DeviceRuntime();
    private final Map<Device, PinnedCaches.Cache> pools = new HashMap<>();

    private Rig() {}

    /** With the host driver alone. */
    public static Rig host() {
        return of(new HostDriver());
    }

    /** With these drivers, each as revision 1.0.0. */
    public static Rig of(Driver... drivers) {
        Rig rig = new Rig();
        for (Driver driver : drivers) {
            rig.runtime.addDriver(driver, "1.0.0");
        }
        return rig;
    }

    /** For adding, upgrading and removing drivers, and for their status. */
    public DeviceRuntime runtime() {
        return runtime;
    }

    public Devices devices() {
        return runtime.devicesFor(BUNDLE, BUNDLE_NAME);
    }

    public Scopes scopes() {
        return runtime.scopesFor(BUNDLE, BUNDLE_NAME);
    }

    /** The first accelerator, else the host. */
    public Device device() {
        return devices().preferred();
    }

    public Device device(String id) {
        return devices().get(id);
    }

    /** A device's pool, opened on first use. */
    public synchronized PinnedPool pinned(Device device) {
        return pools.computeIfAbsent(device, _ -> runtime.pinnedCaches().open(device, PoolSettings.read(Map.of())))
                .viewFor(device);
    }

    /** A device's pool, with these settings of {@code hotbay.pinned} from now on. */
    public synchronized PinnedPool pinned(Device device, Map<String, ?> settings) {
        PinnedPool pool = pinned(device);
        pools.computeIfPresent(device, (_, cache) -> {
            cache.configure(PoolSettings.read(settings));
            return cache;
        });
        return pool;
    }

    @Override
    public void close() {
        runtime.close();
    }
}
