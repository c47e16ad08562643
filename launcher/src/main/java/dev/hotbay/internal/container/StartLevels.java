package dev.hotbay.internal.container;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.launch.Framework;
import org.osgi.framework.startlevel.BundleStartLevel;
import org.osgi.framework.startlevel.FrameworkStartLevel;
import org.slf4j.LoggerFactory;

/**
 * Starts a framework that has a deploy folder in three steps. The folder is read while nothing of Hotbay runs, so its
 * settings are in force from the start. Then Hotbay starts, its deployed bundles ahead of those that they supersede.
 * The applications come last, and find every stack whole.
 */
record StartLevels(Framework framework) {
    /** What reads the folder, in the order of starting. */
    static final List<String> READERS = List.of("dev.hotbay.deploy", "org.apache.felix.fileinstall");

    private static final int HOTBAY = 2;
    private static final int APPLICATIONS = 3;

    static Map<String, String> properties(List<String> givenBundles) {
        return Map.of(
                "hotbay.deploy.start.level", Integer.toString(HOTBAY),
                "hotbay.deploy.given", String.join(",", givenBundles),
                "felix.fileinstall.start.level", Integer.toString(APPLICATIONS));
    }

    /** Reads the folder, and starts those of Hotbay's bundles that are in it. */
    void deploy(List<Bundle> builtIn) throws BundleException {
        for (Bundle bundle : builtIn) {
            String name = bundle.getSymbolicName();
            if (bundle.getState() != Bundle.UNINSTALLED
                    && !READERS.contains(name)
                    && !name.equals("org.apache.felix.scr")) {
                bundle.adapt(BundleStartLevel.class).setStartLevel(HOTBAY);
            }
        }
        for (String reader : READERS) {
            for (Bundle bundle : builtIn) {
                if (reader.equals(bundle.getSymbolicName())) {
                    bundle.start();
                }
            }
        }
        raiseTo(HOTBAY);
    }

    /** File Install would start them too, but only at its next poll. */
    void startApplications() {
        raiseTo(APPLICATIONS);
        framework.adapt(FrameworkStartLevel.class).setInitialBundleStartLevel(APPLICATIONS);
        for (Bundle bundle : framework.getBundleContext().getBundles()) {
            try {
                if (bundle.adapt(BundleStartLevel.class).getStartLevel() == APPLICATIONS
                        && bundle.getHeaders("").get(Constants.FRAGMENT_HOST) == null) {
                    bundle.start(Bundle.START_ACTIVATION_POLICY);
                }
            } catch (BundleException | IllegalStateException | IllegalArgumentException e) {
                LoggerFactory.getLogger(Container.class).debug("File Install will retry and report {}", bundle, e);
            }
        }
    }

    private void raiseTo(int level) {
        var reached = new CompletableFuture<>();
        framework.adapt(FrameworkStartLevel.class).setStartLevel(level, reached::complete);
        reached.join();
    }
}
