package dev.hotbay.safetensors.internal;

import dev.hotbay.shared.leaving.LeavingBundles;
import org.osgi.annotation.bundle.Header;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;

/**
 * Keeps weights and offers working after this bundle is upgraded or removed. The service cannot, as it is deactivated
 * whenever nobody uses it, which may be long before.
 */
@Header(name = Constants.BUNDLE_ACTIVATOR, value = "${@class}")
public final class Activator implements BundleActivator {
    @Override
    public void start(BundleContext context) {}

    @Override
    public void stop(BundleContext context) {
        LeavingBundles.keepUsable(Activator.class);
    }
}
