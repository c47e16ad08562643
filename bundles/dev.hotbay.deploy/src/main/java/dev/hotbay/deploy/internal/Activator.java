package dev.hotbay.deploy.internal;

import dev.hotbay.core.StatusSource;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.io.IOException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.bundle.Header;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.SynchronousBundleListener;
import org.osgi.framework.hooks.bundle.EventHook;
import org.osgi.framework.startlevel.BundleStartLevel;
import org.osgi.framework.wiring.BundleRevision;
import org.osgi.framework.wiring.BundleWiring;
import org.slf4j.LoggerFactory;

/** Wires the bundle. It is no component, since it must be at work before Declarative Services sees the core. */
@Header(name = Constants.BUNDLE_ACTIVATOR, value = "${@class}")
public final class Activator implements BundleActivator {
    /** Bundles that are installed together get this long to arrive before one is said to lack another. */
    private static final long SETTLE_MILLIS = 1000;

    private final AtomicReference<@Nullable Future<?>> review = new AtomicReference<>();
    private @Nullable ScheduledThreadPoolExecutor background;

    @Override
    public void start(BundleContext context) throws InterruptedException {
        var executor = new ScheduledThreadPoolExecutor(
                1, PlatformThreads.factory("hotbay-deploy"), new ThreadPoolExecutor.DiscardPolicy());
        executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        background = executor;
        var bundles = new Bundles(context);
        var problems = new Problems(bundles);
        var singles = new Singles(bundles, problems, executor);
        var deployer = new Deployer(bundles, singles, problems);
        Runnable reviewLater = () -> reviewLater(executor, () -> {
            singles.replaceBroken();
            deployer.retry();
            problems.logNew();
        });

        context.registerService(EventHook.class, singles, null);
        singles.adopt();
        context.registerService(
                StatusSource.class,
                () -> Stream.concat(singles.status().stream(), problems.status().stream())
                        .toList(),
                null);
        context.addBundleListener((SynchronousBundleListener) event -> {
            switch (event.getType()) {
                case BundleEvent.STARTING -> startProvidersAheadOf(event.getBundle(), bundles);
                case BundleEvent.STARTED, BundleEvent.UNINSTALLED -> {
                    problems.forget(event.getBundle());
                    reviewLater.run();
                }
                case BundleEvent.INSTALLED, BundleEvent.UPDATED, BundleEvent.UNRESOLVED -> reviewLater.run();
                default -> {}
            }
        });
        try {
            deployer.resume();
        } catch (IOException e) {
            LoggerFactory.getLogger(Deployer.class).warn("Cannot read the deploy folder, so its bundles stay.", e);
        }
        if (hasFileInstall(context)) {
            FileInstallListener.register(context, deployer);
        }
        reviewLater.run();
        var _ = executor.scheduleWithFixedDelay(deployer::poll, SETTLE_MILLIS, SETTLE_MILLIS, TimeUnit.MILLISECONDS);
    }

    @Override
    public void stop(BundleContext context) {
        if (background != null) {
            background.shutdown();
        }
    }

    private void reviewLater(ScheduledThreadPoolExecutor executor, Runnable task) {
        Future<?> earlier = review.getAndSet(executor.schedule(task, SETTLE_MILLIS, TimeUnit.MILLISECONDS));
        if (earlier != null) {
            earlier.cancel(false);
        }
    }

    /** Keeps the order for bundles that another deployer starts, such as those that were there before Hotbay was. */
    private static void startProvidersAheadOf(Bundle starting, Bundles bundles) {
        if (Role.of(starting) != Role.DRIVER) {
            return;
        }
        for (Bundle bundle : bundles.all().toList()) {
            try {
                if (bundle.getState() <= Bundle.RESOLVED && Role.of(bundle) == Role.PROVIDER) {
                    BundleStartLevel level = bundle.adapt(BundleStartLevel.class);
                    if (level.isPersistentlyStarted() && level.getStartLevel() <= bundles.startLevel()) {
                        bundle.start();
                    }
                }
            } catch (BundleException | IllegalStateException _) {
                // Its own start fails too, and is reported.
            }
        }
    }

    private static boolean hasFileInstall(BundleContext context) {
        return context.getBundle().adapt(BundleWiring.class).getRequiredWires(BundleRevision.PACKAGE_NAMESPACE).stream()
                .map(wire -> wire.getCapability().getAttributes().get(BundleRevision.PACKAGE_NAMESPACE))
                .anyMatch("org.apache.felix.fileinstall"::equals);
    }
}
