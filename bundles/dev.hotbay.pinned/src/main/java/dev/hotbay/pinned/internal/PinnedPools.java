package dev.hotbay.pinned.internal;

import dev.hotbay.device.Device;
import dev.hotbay.device.spi.PinnedCaches;
import dev.hotbay.device.spi.PinnedCaches.Cache;
import dev.hotbay.device.spi.PinnedCaches.Policy;
import dev.hotbay.pinned.PinnedPool;
import dev.hotbay.shared.settings.Settings;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.bundle.Capability;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceFactory;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;
import org.osgi.service.metatype.annotations.Designate;

/** Opens a pool for each device as it arrives, publishes it, and keeps it in step with the settings. */
@Component(immediate = true, configurationPid = "hotbay.pinned")
@Designate(ocd = PoolSettings.Config.class)
@Capability(namespace = "osgi.service", attribute = "objectClass:List<String>=dev.hotbay.pinned.PinnedPool")
public final class PinnedPools {
    private final BundleContext context;
    private final PinnedCaches caches;
    private final Map<Device, Cache> pools = new HashMap<>();
    private final Map<Device, ServiceRegistration<PinnedPool>> services = new ConcurrentHashMap<>();
    private Policy policy = PoolSettings.read(Map.of());

    @Activate
    public PinnedPools(BundleContext context, @Reference PinnedCaches caches, Map<String, Object> properties) {
        this.context = context;
        this.caches = caches;
        configure(properties);
    }

    @Modified
    synchronized void configure(Map<String, Object> properties) {
        Settings.apply(PoolSettings.Config.class, properties, settings -> policy = PoolSettings.of(settings));
        pools.values().forEach(pool -> pool.configure(policy));
    }

    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addDevice(Device device, ServiceReference<Device> reference) {
        Cache pool;
        synchronized (this) {
            pool = caches.open(device, policy);
            pools.put(device, pool);
        }
        Map<String, Object> properties = new HashMap<>(Map.of(Device.ID, device.id(), Device.KIND, device.kind()));
        if (reference.getProperty(Constants.SERVICE_RANKING) instanceof Integer ranking) {
            properties.put(Constants.SERVICE_RANKING, ranking);
        }
        services.put(
                device,
                context.registerService(
                        PinnedPool.class, new PerBundle(pool, reference), FrameworkUtil.asDictionary(properties)));
    }

    void removeDevice(Device device) {
        ServiceRegistration<PinnedPool> service = services.remove(device);
        if (service != null) {
            service.unregister();
        }
        Cache pool;
        synchronized (this) {
            pool = pools.remove(device);
        }
        if (pool != null) {
            pool.close();
        }
    }

    /** Gets the device as the using bundle would, so that its buffers belong to that bundle's scope. */
    private record PerBundle(Cache pool, ServiceReference<Device> device) implements ServiceFactory<PinnedPool> {
        @Override
        public @Nullable PinnedPool getService(Bundle user, ServiceRegistration<PinnedPool> registration) {
            BundleContext users = user.getBundleContext();
            Device own = users == null ? null : users.getService(device);
            if (users == null || own == null) {
                return null;
            }
            users.ungetService(device);
            return pool.viewFor(own);
        }

        @Override
        public void ungetService(Bundle user, ServiceRegistration<PinnedPool> registration, PinnedPool service) {
            // Buffers belong to the bundle's scope, not to this service.
        }
    }
}
