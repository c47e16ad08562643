package dev.hotbay.shared.leaving;

import java.util.Collection;
import java.util.List;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.wiring.BundleWiring;
import org.slf4j.LoggerFactory;

/** What a bundle's leaving needs from the framework. Outside one, it does nothing. */
public final class LeavingBundles {
    private static final String CLASS = ".class";

    private LeavingBundles() {}

    /** Whether the whole framework is stopping, as when its program has finished. */
    public static boolean isFrameworkStopping() {
        Bundle own = FrameworkUtil.getBundle(LeavingBundles.class);
        BundleContext context = own == null ? null : own.getBundleContext();
        return context != null
                && context.getBundle(Constants.SYSTEM_BUNDLE_LOCATION).getState() == Bundle.STOPPING;
    }

    /** For a bundle that is stopping, and whose objects applications may still hold. */
    public static void keepUsable(Class<?> member) {
        if (!isFrameworkStopping()) {
            loadAllClasses(member);
        }
    }

    /**
     * Loads every class of a member's bundle. A call may wait for another rank for minutes, and weights may be kept for
     * months; by then a refreshed bundle could no longer load the class that they need next.
     */
    public static void loadAllClasses(Class<?> member) {
        Bundle bundle = FrameworkUtil.getBundle(member);
        BundleWiring wiring = bundle == null ? null : bundle.adapt(BundleWiring.class);
        Collection<String> files = wiring == null
                ? null
                : wiring.listResources(
                        "/", "*" + CLASS, BundleWiring.LISTRESOURCES_LOCAL | BundleWiring.LISTRESOURCES_RECURSE);
        for (String file : files == null ? List.<String>of() : files) {
            String name = file.substring(0, file.length() - CLASS.length()).replace('/', '.');
            try {
                Class.forName(name, false, member.getClassLoader());
            } catch (ClassNotFoundException | LinkageError e) {
                LoggerFactory.getLogger(LeavingBundles.class).debug("No call can need {}.", name, e);
            }
        }
    }
}
