package dev.hotbay.device.internal;

import dev.hotbay.core.Scopes;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Devices;
import dev.hotbay.device.internal.cache.IdleTimer;
import dev.hotbay.device.internal.driver.DeviceThreads;
import dev.hotbay.device.internal.driver.Drivers;
import dev.hotbay.device.internal.scope.OwnerScope;
import dev.hotbay.device.internal.scope.ScopeRegistry;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.PinnedCaches;
import dev.hotbay.shared.settings.Settings;
import java.util.Map;
import org.osgi.framework.Version;

/** Everything that this bundle does, without OSGi's services: drivers go in, and devices and scopes come out. */
public final class DeviceRuntime implements AutoCloseable {
    private final DeviceThreads threads = new DeviceThreads();
    private final ScopeRegistry scopes = new ScopeRegistry(threads.housekeeping());
    private final Drivers<DeviceCore> drivers;
    private final IdleTimer idleTimer;
    private volatile DeviceSettings settings = DeviceSettings.of(Settings.defaults(DeviceSettings.Config.class));

    /** For use without a framework. */
    public DeviceRuntime() {
        this(new Drivers.Listener<>() {});
    }

    DeviceRuntime(Drivers.Listener<DeviceCore> listener) {
        drivers = new Drivers<>(threads, context -> new DeviceCore(this, context), listener);
        idleTimer = new IdleTimer(threads.housekeeping(), settings.maxIdleTime(), this::ageCaches);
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
        configure(Settings.read(DeviceSettings.Config.class, properties));
    }

    void configure(Settings given) {
        settings = DeviceSettings.of(given);
        scopes.setTracing(settings.traceAllocations());
        idleTimer.setIdleTime(settings.maxIdleTime());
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
        idleTimer.stop();
        scopes.stop(whenEmpty);
        threads.stop();
    }

    Drivers<DeviceCore> drivers() {
        return drivers;
    }

    ScopeRegistry scopes() {
        return scopes;
    }

    DeviceSettings settings() {
        return settings;
    }

    private void ageCaches() {
        drivers.devices().forEach(device -> device.memory().caches().forEach(cache -> cache.age(IdleTimer.TICKS)));
    }
}
