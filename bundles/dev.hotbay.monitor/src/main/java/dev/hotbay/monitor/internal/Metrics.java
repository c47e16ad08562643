package dev.hotbay.monitor.internal;

import dev.hotbay.core.MetricSource;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Device;
import dev.hotbay.pinned.PinnedPool;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one bean in the platform's MBean server for each device and pool. It opens no connector. */
@Component
public final class Metrics {
    private static final Logger LOG = LoggerFactory.getLogger(Metrics.class);

    private final MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    private final IdentityHashMap<Object, List<ObjectName>> names = new IdentityHashMap<>();
    private final List<MetricSource> sources = new CopyOnWriteArrayList<>();
    private final String framework;

    @Activate
    public Metrics(BundleContext context, @Reference Scopes scopes) {
        framework = context.getProperty(Constants.FRAMEWORK_UUID);
        show("type=Scopes", this, new Beans.OfScopes(scopes));
        show("type=Metrics", this, new Beans.OfSources(sources));
    }

    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addSource(MetricSource source) {
        sources.add(source);
    }

    void removeSource(MetricSource source) {
        sources.remove(source);
    }

    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addDevice(Device device) {
        show(name("Device", device), device, new Beans.OfDevice(device));
        show(name("DeviceCache", device), device, new Beans.OfCache(device.cache()));
    }

    void removeDevice(Device device) {
        hide(device);
    }

    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addPool(PinnedPool pool) {
        show(name("PinnedPool", pool.device()), pool, new Beans.OfCache(pool));
    }

    void removePool(PinnedPool pool) {
        hide(pool);
    }

    @Deactivate
    void close() {
        hide(this);
    }

    private static String name(String type, Device device) {
        return "type=" + type + ",id=" + ObjectName.quote(device.id());
    }

    private synchronized void show(String keys, Object subject, Object bean) {
        try {
            ObjectName name;
            try {
                name = server.registerMBean(bean, new ObjectName("dev.hotbay:" + keys))
                        .getObjectName();
            } catch (InstanceAlreadyExistsException e) {
                // Another Hotbay in this JVM, such as a second web application's, came first.
                name = server.registerMBean(bean, new ObjectName("dev.hotbay:" + keys + ",framework=" + framework))
                        .getObjectName();
            }
            names.computeIfAbsent(subject, _ -> new ArrayList<>()).add(name);
        } catch (JMException e) {
            LOG.warn("JMX will not show {}", keys, e);
        }
    }

    private synchronized void hide(Object subject) {
        for (ObjectName name : Objects.requireNonNullElse(names.remove(subject), List.<ObjectName>of())) {
            try {
                server.unregisterMBean(name);
            } catch (JMException e) {
                LOG.debug("{} had already been taken out of JMX", name, e);
            }
        }
    }
}
