package dev.hotbay.internal.container;

import dev.hotbay.shared.concurrent.PlatformThreads;
import dev.hotbay.shared.folder.ScratchFolder;
import dev.hotbay.shared.wiring.Unresolved;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Predicate;
import org.apache.felix.framework.Felix;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.framework.Constants;
import org.osgi.framework.FrameworkEvent;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.launch.Framework;
import org.osgi.framework.wiring.FrameworkWiring;
import org.osgi.service.cm.ConfigurationAdmin;
import org.slf4j.LoggerFactory;

/** A running Felix with Declarative Services, Configuration Admin and the bundles of the class path. */
public final class Container implements AutoCloseable {
    /** System properties with this prefix are settings. */
    public static final String SETTING_PROPERTY = "hotbay.set.";

    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(60);

    private final ClassPath classPath = ClassPath.own();
    private final ScratchFolder scratch = new ScratchFolder();
    private final Framework framework;
    private final Thread exitHook;
    private volatile Bundle program;

    private Container(Builder builder) {
        framework = new Felix(configuration(builder));
        program = framework;
        // A program's own hooks may still be using Hotbay, so by default the exit only removes the files.
        exitHook = new Thread(builder.closeAtExit ? this::close : scratch::close, "hotbay-exit");
    }

    public static Builder builder() {
        return new Builder();
    }

    public ClassPath classPath() {
        return classPath;
    }

    /** The context of the bundle that stands for the program. */
    public BundleContext context() {
        BundleContext context = program.getBundleContext();
        if (context == null) {
            throw new IllegalStateException("This Hotbay is closed. Start another with Hotbay.start().");
        }
        return context;
    }

    public <T> T service(Class<T> type) {
        BundleContext context = context();
        ServiceReference<T> reference = context.getServiceReference(type);
        T service = reference == null ? null : context.getService(reference);
        if (service == null) {
            throw new IllegalStateException("There is no service " + type.getName()
                    + ". Check that the bundle which provides it is on the class path, and see the log.");
        }
        return service;
    }

    /** Waits until something stops the framework. */
    public void awaitStop() throws InterruptedException {
        framework.waitForStop(0);
    }

    @Override
    public synchronized void close() {
        boolean interrupted = Thread.interrupted();
        try {
            framework.stop();
            if (framework.waitForStop(STOP_TIMEOUT.toMillis()).getType() == FrameworkEvent.WAIT_TIMEDOUT) {
                LoggerFactory.getLogger(Container.class).warn("A bundle did not stop within {}", STOP_TIMEOUT);
            }
        } catch (BundleException e) {
            throw new IllegalStateException("Hotbay cannot stop: " + e.getMessage(), e);
        } catch (InterruptedException _) {
            interrupted = true;
        } finally {
            scratch.close();
            removeExitHook();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void removeExitHook() {
        try {
            Runtime.getRuntime().removeShutdownHook(exitHook);
        } catch (IllegalStateException _) {
            // The JVM is exiting already.
        }
    }

    private Map<String, Object> configuration(Builder builder) {
        Map<String, Object> properties = new HashMap<>();
        properties.put(
                Constants.FRAMEWORK_STORAGE, scratch.path().resolve("bundles").toString());
        properties.put("felix.cache.locking", "false");
        properties.put(Constants.FRAMEWORK_SYSTEMPACKAGES_EXTRA, classPath.shared(Constants.EXPORT_PACKAGE));
        properties.put("felix.systempackages.calculate.uses", "false");
        // URL handlers are global to the JVM, and would outlive a redeployed application.
        properties.put("felix.service.urlhandlers", "false");
        // The bundles are on the class path too, where their private classes must stay out of reach.
        properties.put("felix.bootdelegation.implicit", "false");
        // The flight recorder rewrites event classes to call its own, which no module exports.
        properties.put(Constants.FRAMEWORK_BOOTDELEGATION, "jdk.jfr.internal.*");
        properties.put("felix.log.logger", new FrameworkLog());
        // A resolver's pool of threads would idle on for a minute after closing.
        properties.put("felix.resolver.parallelism", "1");
        properties.put("felix.cm.pm", "memory");
        properties.put(
                "felix.fileinstall.tmpdir",
                scratch.path().resolve("fileinstall-scratch").toString());
        // Otherwise a delayed component is torn down and rebuilt between two of its users.
        properties.put("ds.delayed.keepInstances", "true");
        if (builder.deploys()) {
            properties.putAll(StartLevels.properties(
                    builder.files.stream().map(BundleFile::symbolicName).toList()));
        }
        properties.putAll(builder.properties);
        return properties;
    }

    private void launch(Builder builder) throws BundleException, IOException {
        framework.start();
        BundleContext system = framework.getBundleContext();
        classPath.bundle("dev.hotbay.api");
        classPath.bundle("org.apache.felix.configadmin").install(system).start();

        // Bundles stop in the reverse of this order.
        Map<String, BundleFile> files = new LinkedHashMap<>();
        files.put("org.apache.felix.scr", classPath.bundle("org.apache.felix.scr"));
        classPath.product().forEach(file -> files.put(file.symbolicName(), file));
        builder.named.forEach(name -> files.put(name, classPath.bundle(name)));
        builder.files.forEach(file -> files.put(file.symbolicName(), file));
        List<Bundle> bundles = new ArrayList<>();
        for (BundleFile file : files.values()) {
            bundles.add(file.install(system));
        }

        configure(bundles, builder.settings);
        system.addBundleListener(new ApplicationsFirst(system, bundles.getLast().getBundleId()));
        for (Bundle bundle : bundles) {
            if (builder.excluded.test(bundle.getSymbolicName())) {
                bundle.uninstall();
            }
        }
        var levels = new StartLevels(framework);
        if (builder.deploys()) {
            levels.deploy(bundles);
        }
        // One pass of the resolver is quicker than one for each bundle. Starting reports what did not resolve.
        framework.adapt(FrameworkWiring.class).resolveBundles(null);
        for (Bundle bundle : bundles) {
            if (bundle.getState() != Bundle.UNINSTALLED && bundle.getHeaders("").get(Constants.FRAGMENT_HOST) == null) {
                start(bundle);
            }
        }
        if (builder.deploys()) {
            levels.startApplications();
        }
        program = ProgramBundle.install(system);
        program.start();
        Runtime.getRuntime().addShutdownHook(exitHook);
    }

    private void start(Bundle bundle) throws BundleException {
        try {
            bundle.start();
        } catch (BundleException e) {
            throw new BundleException(Unresolved.explain(framework.getBundleContext(), bundle, e), e.getType(), e);
        }
    }

    private void configure(List<Bundle> bundles, Map<String, String> settings) throws IOException {
        if (settings.isEmpty()) {
            return;
        }
        ConfigurationAdmin admin = service(ConfigurationAdmin.class);
        for (var configuration : new SettingsCatalog(bundles).byPid(settings).entrySet()) {
            // The location "?" lets two revisions of a driver read the same settings.
            admin.getConfiguration(configuration.getKey(), "?")
                    .update(FrameworkUtil.asDictionary(configuration.getValue()));
        }
    }

    /** What a container starts with. */
    public static final class Builder {
        private final Map<String, String> settings = new LinkedHashMap<>();
        private final Map<String, String> properties = new HashMap<>();
        private final List<String> named = new ArrayList<>();
        private final List<BundleFile> files = new ArrayList<>();
        private Predicate<String> excluded = _ -> false;
        private boolean closeAtExit;

        private Builder() {
            for (String name : System.getProperties().stringPropertyNames()) {
                if (name.startsWith(SETTING_PROPERTY)) {
                    settings.put(name.substring(SETTING_PROPERTY.length()), System.getProperty(name, ""));
                }
            }
        }

        public Builder settings(Map<String, String> more) {
            settings.putAll(more);
            return this;
        }

        /** Sets a framework property. */
        public Builder property(String name, String value) {
            properties.put(name, value);
            return this;
        }

        /** Adds bundles of the class path that are not installed by default. */
        public Builder with(String... symbolicNames) {
            named.addAll(List.of(symbolicNames));
            return this;
        }

        /** Adds a bundle from elsewhere. It replaces one of the same symbolic name. */
        public Builder with(BundleFile file) {
            files.add(file);
            return this;
        }

        /** Leaves bundles out. Their settings stay valid, since they may be installed later. */
        public Builder without(Predicate<String> symbolicNames) {
            excluded = excluded.or(symbolicNames);
            return this;
        }

        /** Stops the bundles when the JVM exits, as on SIGTERM. */
        public Builder closeAtExit() {
            closeAtExit = true;
            return this;
        }

        public Container start() {
            try {
                // Felix's threads take after the one that starts them: they must not keep the JVM alive, nor hold
                // the caller's context class loader.
                return CompletableFuture.supplyAsync(this::startHere, task -> {
                            Thread starter =
                                    PlatformThreads.factory("hotbay-start").newThread(task);
                            starter.setContextClassLoader(ClassLoader.getSystemClassLoader());
                            starter.start();
                        })
                        .join();
            } catch (CompletionException e) {
                throw e.getCause() instanceof RuntimeException cause ? cause : e;
            }
        }

        private boolean deploys() {
            return named.containsAll(StartLevels.READERS);
        }

        private Container startHere() {
            Container container = new Container(this);
            boolean started = false;
            try {
                container.launch(this);
                started = true;
                return container;
            } catch (BundleException | IOException e) {
                throw new IllegalStateException("Hotbay cannot start: " + e.getMessage(), e);
            } finally {
                if (!started) {
                    container.close();
                }
            }
        }
    }
}
