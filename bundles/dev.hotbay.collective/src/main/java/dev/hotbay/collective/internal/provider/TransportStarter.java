package dev.hotbay.collective.internal.provider;

import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.shared.concurrent.Backoff;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.BundleException;
import org.osgi.framework.SynchronousBundleListener;
import org.osgi.framework.startlevel.BundleStartLevel;
import org.osgi.framework.wiring.BundleRevision;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.slf4j.LoggerFactory;

/**
 * Starts the transports that a deployer is about to start, for an application that it started first. Waiting for them
 * would not do: the application's activator may be running on the deployer's only thread.
 *
 * <p>A bundle is due if it is marked to start, or has just been installed. One that somebody has stopped is left alone,
 * but not one that a refresh or an update has stopped and is about to start again.
 */
@Component(service = TransportStarter.class, immediate = true)
public final class TransportStarter {
    private static final Duration JUST_INSTALLED = Duration.ofMinutes(1);
    private static final Duration REGISTERING = Duration.ofSeconds(2);

    private final BundleContext context;
    private final SynchronousBundleListener listener = this::bundleChanged;
    /** The ids of the bundles that were stopped, or have had their turn here. */
    private final Set<Long> settled = ConcurrentHashMap.newKeySet();

    /** Notes from now on which bundles are stopped. */
    @Activate
    public TransportStarter(BundleContext context) {
        this.context = context;
        context.addBundleListener(listener);
    }

    @Deactivate
    void deactivate() {
        context.removeBundleListener(listener);
    }

    /**
     * Starts each transport that is due, and waits briefly for its provider.
     *
     * @param isOffered whether a bundle's provider has arrived
     */
    public void startDue(Predicate<Bundle> isOffered) {
        for (Bundle bundle : context.getBundles()) {
            if (!settled.contains(bundle.getBundleId()) && isDueTransport(bundle) && !isOffered.test(bundle)) {
                try {
                    bundle.start(Bundle.START_TRANSIENT);
                    Backoff.SLEEPING.until(() -> isOffered.test(bundle), REGISTERING);
                } catch (BundleException | IllegalStateException e) {
                    LoggerFactory.getLogger(TransportStarter.class)
                            .warn("The transport {} is installed, but cannot start yet. {}", bundle, e.getMessage());
                }
                settled.add(bundle.getBundleId());
            }
        }
    }

    private void bundleChanged(BundleEvent event) {
        switch (event.getType()) {
            case BundleEvent.STOPPING -> settled.add(event.getBundle().getBundleId());
            case BundleEvent.UNRESOLVED, BundleEvent.UPDATED -> {
                // A deliberate stop clears the mark, and the framework's own keeps it.
                if (isMarkedToStart(event.getBundle())) {
                    settled.remove(event.getBundle().getBundleId());
                }
            }
            case BundleEvent.UNINSTALLED -> settled.remove(event.getBundle().getBundleId());
            default -> {}
        }
    }

    private static boolean isDueTransport(Bundle bundle) {
        BundleRevision revision = bundle.adapt(BundleRevision.class);
        if (revision == null
                || revision.getDeclaredCapabilities("osgi.service").stream()
                        .noneMatch(service -> service.getAttributes().get("objectClass") instanceof List<?> types
                                && types.contains(CollectiveProvider.class.getName()))) {
            return false;
        }
        return Instant.ofEpochMilli(bundle.getLastModified())
                        .isAfter(Instant.now().minus(JUST_INSTALLED))
                || isMarkedToStart(bundle);
    }

    private static boolean isMarkedToStart(Bundle bundle) {
        try {
            BundleStartLevel level = bundle.adapt(BundleStartLevel.class);
            return level != null && level.isPersistentlyStarted();
        } catch (IllegalArgumentException uninstalled) {
            return false;
        }
    }
}
