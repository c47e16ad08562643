package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Trial.PATIENCE;

import dev.hotbay.core.Completion;
import java.io.IOException;
import java.util.Dictionary;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;
import org.osgi.service.cm.ConfigurationEvent;
import org.osgi.service.cm.ConfigurationListener;

/** A passing change to one bundle's settings. Closing it puts back exactly what was there. */
final class SettingsChange implements AutoCloseable {
    private static final String ANY_BUNDLE = "?";
    private static final String MARKER_PID = "hotbay.conformance.marker";

    private final BundleContext context;
    private final ConfigurationAdmin admin;
    private final Configuration configuration;
    private final @Nullable Dictionary<String, Object> original;

    SettingsChange(BundleContext context, ConfigurationAdmin admin, String pid) throws IOException {
        this.context = context;
        this.admin = admin;
        this.configuration = admin.getConfiguration(pid, ANY_BUNDLE);
        this.original = configuration.getProperties();
    }

    /** Lays these over the original settings, in place of any earlier change. */
    void set(Map<String, String> settings) throws IOException {
        Map<String, Object> merged = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        if (original != null) {
            merged.putAll(FrameworkUtil.asMap(original));
        }
        // With this key, File Install would write the passing values into the operator's file.
        merged.remove("felix.fileinstall.filename");
        merged.putAll(settings);
        configuration.update(FrameworkUtil.asDictionary(merged));
        awaitDelivery();
    }

    @Override
    public void close() throws IOException {
        if (original == null) {
            configuration.delete();
        } else {
            configuration.update(original);
        }
        awaitDelivery();
    }

    /** Events are delivered in order, so once a later one arrives here, every listener has had the change. */
    private void awaitDelivery() throws IOException {
        var delivered = new CompletableFuture<Void>();
        ConfigurationListener listener = event -> {
            if (event.getPid().equals(MARKER_PID) && event.getType() == ConfigurationEvent.CM_DELETED) {
                delivered.complete(null);
            }
        };
        ServiceRegistration<?> registration = context.registerService(ConfigurationListener.class, listener, null);
        try {
            Configuration marker = admin.getConfiguration(MARKER_PID, ANY_BUNDLE);
            marker.update(FrameworkUtil.asDictionary(Map.of()));
            marker.delete();
            Completion.of(delivered).await(PATIENCE);
        } finally {
            registration.unregister();
        }
    }
}
