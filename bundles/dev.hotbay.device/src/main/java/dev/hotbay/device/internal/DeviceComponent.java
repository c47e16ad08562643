package dev.hotbay.device.internal;

import dev.hotbay.core.MetricSource;
import dev.hotbay.core.Scopes;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.internal.driver.Drivers;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.scope.OwnerScope;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.PinnedCaches;
import dev.hotbay.shared.leaving.LeavingBundles;
import dev.hotbay.shared.settings.Settings;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.osgi.annotation.bundle.Capability;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.Constants;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceFactory;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.ServiceRegistration;
import org.osgi.framework.SynchronousBundleListener;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;
import org.osgi.service.metatype.annotations.Designate;

/** Turns {@link Driver} services into {@link Device} services, each seen from the using bundle's scope. */
@Component(immediate = true, configurationPid = "hotbay.device")
@Designate(ocd = DeviceSettings.Config.class)
@Capability(namespace = "osgi.service", attribute = "objectClass:List<String>=dev.hotbay.device.Device")
@Capability(namespace = "osgi.service", attribute = "objectClass:List<String>=dev.hotbay.device.Devices")
@Capability(namespace = "osgi.service", attribute = "objectClass:List<String>=dev.hotbay.core.Scopes")
@Capability(namespace = "osgi.service", attribute = "objectClass:List<String>=dev.hotbay.device.spi.PinnedCaches")
public final class DeviceComponent {
    /** Above the host's, so that a reference with no target gets the first accelerator. */
    private static final int ACCELERATOR_RANKING = 1000;

    private final BundleContext context;
    /** Listens for us, since scopes must close with their bundles even after this one has stopped. */
    private final BundleContext framework;

    private final Map<DeviceCore, ServiceRegistration<Device>> devices = new ConcurrentHashMap<>();
    private final DeviceRuntime runtime = new DeviceRuntime(new Publisher());
    private final SynchronousBundleListener bundles = this::bundleChanged;
    private final List<ServiceRegistration<?>> services;
    private volatile boolean stopped;

    @Activate
    public DeviceComponent(BundleContext context, Map<String, Object> properties) {
        this.context = context;
        configure(properties);
        framework = context.getBundle(Constants.SYSTEM_BUNDLE_LOCATION).getBundleContext();
        framework.addBundleListener(bundles);
        services = List.of(
                context.registerService(
                        Scopes.class, perBundle(user -> runtime.scopes().viewFrom(scopeOf(user))), null),
                context.registerService(
                        Devices.class, perBundle(user -> new DevicesView(runtime, scopeOf(user))), null),
                context.registerService(PinnedCaches.class, runtime.pinnedCaches(), null),
                context.registerService(MetricSource.class, new CoreMetrics(runtime), null),
                context.registerService(StatusSource.class, runtime.status(), null));
    }

    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addDriver(Driver driver, ServiceReference<Driver> reference) {
        Bundle bundle = reference.getBundle();
        if (bundle != null) {
            runtime.drivers().add(driver, bundle.getVersion());
        }
    }

    /** Its library setting may have changed. */
    void updatedDriver(Driver driver) {
        runtime.drivers().rescan(driver.kind());
    }

    void removeDriver(Driver driver, ServiceReference<Driver> reference) {
        Bundle bundle = reference.getBundle();
        runtime.removeDriver(driver);
        if (bundle != null && !stopped && framework.getBundle().getState() != Bundle.STOPPING) {
            runtime.drivers().reportIfLast(driver.kind(), bundle.getVersion());
        }
    }

    @Modified
    void configure(Map<String, Object> properties) {
        Settings.apply(DeviceSettings.Config.class, properties, runtime::configure);
    }

    @Deactivate
    void deactivate() {
        services.forEach(ServiceRegistration::unregister);
        runtime.drivers().removeAll();
        if (framework.getBundle().getState() == Bundle.STOPPING) {
            stopListening();
            runtime.close();
        } else {
            if (!runtime.scopes().records().isEmpty()) {
                LeavingBundles.loadAllClasses(
                        DeviceComponent.class); // Its handles are still used, closed and reported.
            }
            runtime.stop(this::stopListening); // Applications outlive this bundle, and keep what they hold.
            stopped = true;
        }
    }

    private void stopListening() {
        try {
            framework.removeBundleListener(bundles);
        } catch (IllegalStateException ignored) {
            // The framework has stopped, and has dropped its listeners.
        }
    }

    private void bundleChanged(BundleEvent event) {
        if (event.getType() == BundleEvent.STOPPED) {
            runtime.bundleStopped(event.getBundle().getBundleId());
        } else if (stopped && framework.getBundle().getState() == Bundle.STOPPING) {
            runtime.close();
        }
    }

    private OwnerScope scopeOf(Bundle user) {
        String name = user.getBundleId() == Constants.SYSTEM_BUNDLE_ID
                ? "application"
                : Objects.requireNonNullElse(user.getSymbolicName(), "bundle " + user.getBundleId());
        return runtime.scopes().ofBundle(user.getBundleId(), name);
    }

    private static int ranking(VendorContext device) {
        int ofKind = device.isHost() ? 0 : ACCELERATOR_RANKING;
        return (device.link().traits().defaultCandidate() ? ofKind : -ACCELERATOR_RANKING) - device.ordinal();
    }

    private static <S> ServiceFactory<S> perBundle(Function<Bundle, S> view) {
        return new ServiceFactory<>() {
            @Override
            public S getService(Bundle user, ServiceRegistration<S> registration) {
                return view.apply(user);
            }

            @Override
            public void ungetService(Bundle user, ServiceRegistration<S> registration, S service) {
                // A scope closes with its bundle, never because a service went away.
            }
        };
    }

    private final class Publisher implements Drivers.Listener<DeviceCore> {
        @Override
        public void arrived(DeviceCore device) {
            Map<String, Object> properties = Map.of(
                    Device.ID,
                    device.context().id(),
                    Device.KIND,
                    device.context().link().kind(),
                    Constants.SERVICE_RANKING,
                    ranking(device.context()));
            devices.put(
                    device,
                    context.registerService(
                            Device.class,
                            DeviceComponent.<Device>perBundle(user -> new DeviceView(device, scopeOf(user))),
                            FrameworkUtil.asDictionary(properties)));
        }

        @Override
        public void leaving(DeviceCore device) {
            ServiceRegistration<Device> registration = devices.remove(device);
            if (registration != null) {
                registration.unregister();
            }
        }
    }
}
