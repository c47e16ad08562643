package dev.hotbay;

import dev.hotbay.internal.container.ClassPath;
import dev.hotbay.internal.container.Container;
import dev.hotbay.internal.container.Packaging;
import java.util.Map;
import org.osgi.framework.BundleContext;

/**
 * Hotbay's services for a program that does not run in OSGi.
 *
 * {@snippet :
 * try (Hotbay hotbay = Hotbay.start(Map.of("pinned.max_bytes", "2GiB"))) {
 *     Devices devices = hotbay.service(Devices.class);
 * }
 * }
 *
 * <p>Each instance is a private OSGi framework that runs the bundles on the class path: Hotbay's own, and any other
 * whose components import Hotbay's API, such as a driver of yours. Instances are independent and safe for any thread.
 * Start the JVM with {@code --enable-native-access=ALL-UNNAMED --add-modules jdk.incubator.vector}.
 */
public final class Hotbay implements AutoCloseable {
    private final Container container;

    private Hotbay(Container container) {
        this.container = container;
    }

    /**
     * Starts Hotbay with the settings of the system properties named {@code hotbay.set.KEY}, if there are any.
     *
     * @return the running instance, which the caller closes
     */
    public static Hotbay start() {
        return start(Map.of());
    }

    /**
     * Starts Hotbay, with settings that are in force before any bundle starts.
     *
     * @param settings keys and values as on the command line, such as {@code driver.cuda.library}; they override the
     *     system properties named {@code hotbay.set.KEY}
     * @return the running instance, which the caller closes
     * @throws IllegalArgumentException if a key is unknown or a value is of the wrong kind
     * @throws IllegalStateException if a bundle is missing or cannot start, or if the jars were merged into one or
     *     put on the module path
     */
    public static Hotbay start(Map<String, String> settings) {
        Packaging.require();
        try {
            return new Hotbay(Container.builder().settings(settings).start());
        } catch (IllegalStateException e) {
            throw ClassPath.withRemedy(e);
        }
    }

    /**
     * One of Hotbay's services. What is allocated through it belongs to this instance, and is closed with it.
     *
     * @param <T> the service's type
     * @param type an interface of Hotbay's API, such as {@code Devices.class}
     * @return the service
     * @throws IllegalStateException if there is no such service, or this instance is closed
     */
    public <T> T service(Class<T> type) {
        return container.service(type);
    }

    /**
     * The way into the framework, for installing and removing bundles or changing settings while it runs.
     *
     * @return the context of the bundle that stands for the calling program
     * @throws IllegalStateException if this instance is closed
     */
    public BundleContext context() {
        return container.context();
    }

    /** Stops every bundle and deletes the framework's files. Closing twice is harmless. */
    @Override
    public void close() {
        container.close();
    }
}
