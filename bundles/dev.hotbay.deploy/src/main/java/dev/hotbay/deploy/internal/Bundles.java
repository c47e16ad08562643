package dev.hotbay.deploy.internal;

import java.util.List;
import java.util.stream.Stream;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.startlevel.FrameworkStartLevel;
import org.osgi.framework.wiring.FrameworkWiring;

/** Questions about the framework and what is installed in it. */
record Bundles(BundleContext context) {
    Stream<Bundle> all() {
        return Stream.of(context.getBundles());
    }

    List<Bundle> named(String symbolicName) {
        return all().filter(bundle -> symbolicName.equals(bundle.getSymbolicName()))
                .toList();
    }

    boolean isActive(String symbolicName) {
        return named(symbolicName).stream().anyMatch(bundle -> bundle.getState() == Bundle.ACTIVE);
    }

    boolean resolve(Bundle bundle) {
        return framework().adapt(FrameworkWiring.class).resolveBundles(List.of(bundle));
    }

    int startLevel() {
        return framework().adapt(FrameworkStartLevel.class).getStartLevel();
    }

    boolean isStopping() {
        return framework().getState() == Bundle.STOPPING;
    }

    private Bundle framework() {
        return context.getBundle(Constants.SYSTEM_BUNDLE_LOCATION);
    }
}
