package dev.hotbay.device.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Scopes;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Devices;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.PinnedCaches;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.osgi.framework.Version;

/** Everything that this bundle does, without OSGi's services: drivers go in, and devices and scopes come out. */
public final class DeviceRuntime implements AutoCloseable {
    final Background background = new Background();
    final Poller poller = new Poller(background);
    final ScopeRegistry scopes = new ScopeRegistry(background);
    final Set<Export> exports = ConcurrentHashMap.newKeySet();
    /** Devices whose driver has stopped while their queued work goes on. */
    final Set<DeviceCore> leaving = ConcurrentHashMap.newKeySet();

    final Drivers drivers;

    private volatile DeviceSettings settings = DeviceSettings.read(Map.of());

    /** For use without a framework. */
    public DeviceRuntime() {
        this(new Drivers.Listener() {
            @Override
            public void arrived(DeviceCore device) {}

            @Override
            public void leaving(DeviceCore device) {}
        });
    }

    DeviceRuntime(Drivers.Listener listener) {
        drivers = new Drivers(this, listener);
    }

    public void addDriver(Driver driver, String version) {
        drivers.add(driver, Version.parseVersion(version));
    }

    public void removeDriver(Driver driver) {
        drivers.remove(driver);
    }

    public Devices devicesFor(long bundleId, String bundleName) {
        return new DevicesView(this, scopes.ofBundle(bundleId, bundleName));
    }

    public Scopes scopesFor(long bundleId, String bundleName) {
        return scopes.viewFrom(scopes.ofBundle(bundleId, bundleName));
    }

    public void bundleStopped(long bundleId) {
        scopes.bundleStopped(bundleId);
    }

    public StatusSource status() {
        return drivers;
    }

    public PinnedCaches pinnedCaches() {
        return PinnedCache::open;
    }

    /** Applies all the settings or, if one is wrong, throws and applies none. */
    public void configure(Map<String, ?> properties) {
        settings = DeviceSettings.read(properties);
        scopes.tracing = settings.traceAllocations();
        drivers.devices().forEach(DeviceCore::applySettings);
    }

    /** Closes every scope, and stops. */
    @Override
    public void close() {
        scopes.all().forEach(OwnerScope::end);
        stop(() -> {});
    }

    /** Lets go of the drivers. What scopes hold stays valid, and the action runs once all of it has been closed. */
    void stop(Runnable whenEmpty) {
        drivers.removeAll();
        scopes.stop(whenEmpty);
        background.stop();
    }

    DeviceSettings settings() {
        return settings;
    }

    /** Host and pinned memory can be in use on any device's streams. */
    List<Completion> workOn(Allocation allocation) {
        List<DeviceCore> devices = new ArrayList<>(drivers.devices());
        devices.addAll(leaving);
        List<Completion> found = new ArrayList<>();
        for (DeviceCore device : devices) {
            for (WorkQueue queue : device.queues) {
                for (Work work : queue.pending().reversed()) {
                    if (work.holds.touches(allocation)) {
                        found.add(work);
                        break;
                    }
                }
            }
        }
        return found;
    }
}
