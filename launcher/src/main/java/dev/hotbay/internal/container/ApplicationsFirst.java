package dev.hotbay.internal.container;

import java.util.Arrays;
import java.util.Objects;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.SynchronousBundleListener;
import org.slf4j.LoggerFactory;

/**
 * Stops the applications when the framework begins to stop. Felix stops the newest bundle first, which after an upgrade
 * is a driver that the applications are still using.
 *
 * @param lastBuiltIn the id of the last bundle that the framework started with
 */
record ApplicationsFirst(BundleContext framework, long lastBuiltIn) implements SynchronousBundleListener {
    @Override
    public void bundleChanged(BundleEvent event) {
        if (event.getType() != BundleEvent.STOPPING || event.getBundle().getBundleId() != Constants.SYSTEM_BUNDLE_ID) {
            return;
        }
        for (Bundle bundle : Arrays.asList(framework.getBundles()).reversed()) {
            if (bundle.getBundleId() > lastBuiltIn && bundle.getState() == Bundle.ACTIVE && !isHotbays(bundle)) {
                try {
                    bundle.stop(Bundle.STOP_TRANSIENT);
                } catch (BundleException e) {
                    LoggerFactory.getLogger(Container.class).warn("{} failed while stopping", bundle, e);
                }
            }
        }
    }

    private static boolean isHotbays(Bundle bundle) {
        return bundle.getLocation().startsWith("hotbay-deploy:")
                || Objects.toString(bundle.getHeaders("").get(Constants.IMPORT_PACKAGE), "")
                        .matches(".*dev\\.hotbay\\.\\w+\\.spi.*");
    }
}
