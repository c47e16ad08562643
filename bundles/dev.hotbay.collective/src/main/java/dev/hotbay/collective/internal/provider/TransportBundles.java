package dev.hotbay.collective.internal.provider;

import dev.hotbay.collective.spi.CollectiveProvider;
import java.util.Collection;
import java.util.List;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.wiring.BundleWiring;
import org.slf4j.LoggerFactory;

/** What a provider's leaving needs from the framework. Outside one, it does nothing. */
public final class TransportBundles {
    private static final String CLASS = ".class";

    private TransportBundles() {}

    /** Whether the whole framework is stopping, as when its program has finished. */
    public static boolean isFrameworkStopping() {
        Bundle own = FrameworkUtil.getBundle(TransportBundles.class);
        BundleContext context = own == null ? null : own.getBundleContext();
        return context != null
                && context.getBundle(Constants.SYSTEM_BUNDLE_LOCATION).getState() == Bundle.STOPPING;
    }

    /**
     * Lets a leaving revision finish what it has begun. A call may wait for another rank for minutes, and by then a
     * refreshed bundle could no longer load the class that it needs next.
     */
    static void loadAllClasses(CollectiveProvider provider) {
        Bundle bundle = FrameworkUtil.getBundle(provider.getClass());
        BundleWiring wiring = bundle == null ? null : bundle.adapt(BundleWiring.class);
        Collection<String> files = wiring == null
                ? null
                : wiring.listResources(
                        "/", "*" + CLASS, BundleWiring.LISTRESOURCES_LOCAL | BundleWiring.LISTRESOURCES_RECURSE);
        for (String file : files == null ? List.<String>of() : files) {
            String name = file.substring(0, file.length() - CLASS.length()).replace('/', '.');
            try {
                Class.forName(name, false, provider.getClass().getClassLoader());
            } catch (ClassNotFoundException | LinkageError e) {
                LoggerFactory.getLogger(TransportBundles.class).debug("No call can need {}.", name, e);
            }
        }
    }
}
