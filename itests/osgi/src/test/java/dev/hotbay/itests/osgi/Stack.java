package dev.hotbay.itests.osgi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Device;
import dev.hotbay.pinned.PinnedPool;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.Hashtable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.wiring.BundleWiring;
import org.osgi.framework.wiring.FrameworkWiring;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;

/** The bundles and settings that one test puts into the running framework. */
final class Stack {
    static final String[] CORE = {"device", "pinned", "collective", "storage", "safetensors"};

    private final BundleContext context;
    private final Deque<Bundle> installed = new ArrayDeque<>();
    private final Set<Configuration> configurations = new HashSet<>();

    Stack(BundleContext context) {
        this.context = context;
    }

    /** Starts some of Hotbay's bundles, and gives the last. */
    Bundle install(String... names) throws Exception {
        Bundle last = null;
        for (String name : names) {
            last = install(Files.readAllBytes(Jars.hotbay(name)));
        }
        return last;
    }

    Bundle install(byte[] jar) throws BundleException {
        Bundle bundle = context.installBundle("test:" + UUID.randomUUID(), new ByteArrayInputStream(jar));
        installed.push(bundle);
        bundle.start();
        return bundle;
    }

    /** Starts a vendor's driver alone. */
    Bundle installDriver(Vendor vendor) throws Exception {
        vendor.configure(this);
        return install(vendor.driver());
    }

    /** Starts an empty bundle, for the test to act as. */
    Bundle application(String name) throws Exception {
        return install(Jars.bundle(name, Map.of(), Map.of()));
    }

    void configure(String bundle, Map<String, String> settings) throws IOException {
        ConfigurationAdmin admin = context.getService(context.getServiceReference(ConfigurationAdmin.class));
        Configuration configuration = admin.getConfiguration("hotbay." + bundle, "?");
        configurations.add(configuration);
        configuration.updateIfDifferent(new Hashtable<>(settings));
    }

    /** Uninstalls and refreshes, and gives the class loader that should now be garbage. */
    WeakReference<ClassLoader> uninstall(Bundle bundle) throws Exception {
        BundleWiring wiring = bundle.adapt(BundleWiring.class);
        var loader = new WeakReference<>(wiring == null ? null : wiring.getClassLoader());
        installed.remove(bundle);
        bundle.uninstall();
        var refreshed = new CountDownLatch(1);
        context.getBundle(0).adapt(FrameworkWiring.class).refreshBundles(List.of(bundle), _ -> refreshed.countDown());
        assertThat(refreshed.await(Await.LIMIT.toSeconds(), TimeUnit.SECONDS))
                .as("refreshed")
                .isTrue();
        return loader;
    }

    List<WeakReference<ClassLoader>> uninstallAll() throws Exception {
        List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
        while (!installed.isEmpty()) {
            loaders.add(uninstall(installed.peek()));
        }
        return loaders;
    }

    void close() throws Exception {
        uninstallAll();
        for (Configuration configuration : configurations) {
            configuration.delete();
        }
    }

    /** Waits for a service, and gets it as the given bundle. */
    static <T> T service(Bundle user, Class<T> type, String filter) throws Exception {
        BundleContext context = user.getBundleContext();
        Await.until(
                "there is a " + type.getSimpleName(),
                () -> !context.getServiceReferences(type, filter).isEmpty());
        return context.getService(
                context.getServiceReferences(type, filter).iterator().next());
    }

    static <T> T service(Bundle user, Class<T> type) throws Exception {
        return service(user, type, null);
    }

    static Device device(Bundle user, Vendor vendor) throws Exception {
        return service(user, Device.class, "(device.id=" + vendor.deviceId() + ")");
    }

    static PinnedPool pool(Bundle user, Vendor vendor) throws Exception {
        return service(user, PinnedPool.class, "(device.id=" + vendor.deviceId() + ")");
    }

    <T> Collection<ServiceReference<T>> references(Class<T> type) throws InvalidSyntaxException {
        return context.getServiceReferences(type, null);
    }

    List<Status> status() throws InvalidSyntaxException {
        List<Status> all = new ArrayList<>();
        for (ServiceReference<StatusSource> source : references(StatusSource.class)) {
            all.addAll(context.getService(source).status());
            context.ungetService(source);
        }
        return all;
    }
}
