package dev.hotbay.conformance.internal;

import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.pinned.PinnedPool;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.Version;
import org.osgi.service.cm.ConfigurationAdmin;

/** What one run of one check works with. Whatever is made through it is closed, last first, however the check ends. */
final class Trial implements AutoCloseable {
    static final int KIB = 1 << 10;
    static final int MIB = 1 << 20;
    /** How long to wait for something that should take no time, on a machine that may be very busy. */
    static final Duration PATIENCE = Duration.ofSeconds(10);

    private final BundleContext context;
    private final Device device;
    private final Scopes scopes;
    private final Routes routes;
    private final Deque<AutoCloseable> owned = new ConcurrentLinkedDeque<>();
    private volatile @Nullable Driver driver;

    Trial(BundleContext context, Device device, Scopes scopes, Routes routes) {
        this.context = context;
        this.device = device;
        this.scopes = scopes;
        this.routes = routes;
    }

    /** The device under test, in a scope that holds nothing but this check's memory. */
    Device device() {
        return device;
    }

    /** Has a resource closed when the check ends. Any thread may call. */
    <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    /**
     * Names a way that this check's work went, such as a library or a transport, for its result. Without any, the
     * result names the device's streams. Any thread may call.
     */
    void route(String route) {
        routes.note(route);
    }

    /** A service; without one, the check is skipped. */
    <T> T service(Class<T> type) {
        return use(type, context.getServiceReference(type));
    }

    /** Every service of a type. */
    <T> List<T> services(Class<T> type) {
        return references(type).stream().map(reference -> use(type, reference)).toList();
    }

    /** The device's pinned pool; without one, the check is skipped. */
    PinnedPool pool() {
        return use(
                PinnedPool.class,
                references(PinnedPool.class).stream()
                        .filter(pool -> device.id().equals(pool.getProperty(Device.ID)))
                        .findAny()
                        .orElse(null));
    }

    /** The device's driver: the newest revision of its kind that finds it. */
    Driver driver() {
        Driver found = driver;
        if (found == null) {
            found = references(Driver.class).stream()
                    .sorted(Comparator.comparing(Trial::version).reversed())
                    .<Driver>mapMulti((reference, usable) -> {
                        Driver candidate = context.getService(reference);
                        if (candidate != null) {
                            own(() -> context.ungetService(reference));
                            usable.accept(candidate);
                        }
                    })
                    .filter(this::findsTheDevice)
                    .findFirst()
                    .orElseThrow(() -> new DriverGoneException("No " + device.kind() + " driver lists " + device.id()
                            + " any more. Run the checks again once it does."));
            driver = found;
        }
        return found;
    }

    /** The device as its driver presents it, with none of Hotbay's checks, caching or ordering in between. */
    RawDevice raw() {
        // While Hotbay holds the context too, opening and releasing it here is cheap.
        stream();
        return own(new RawDevice(driver(), device.ordinal()));
    }

    DeviceStream stream() {
        return own(device.newStream());
    }

    /** Device memory with every byte set. */
    Buffer filled(long bytes, int value) {
        Buffer buffer = own(device.allocate(bytes));
        buffer.fill((byte) value);
        return buffer;
    }

    /** A further scope that shares no bytes with any other. */
    Scope isolatedTenant(String name) {
        return own(scopes.isolated(device.scope().name() + "." + name));
    }

    /** A further scope, as another tenant would have. */
    Scope tenant(String name) {
        return own(scopes.named(device.scope().name() + "." + name));
    }

    /**
     * Holds up a stream's later work in Java, until the returned action runs or the check ends. The device gets none of
     * it meanwhile; a {@link Backlog} keeps work pending there.
     */
    Runnable stall(DeviceStream stream) {
        var gate = new CompletableFuture<Void>();
        Runnable open = () -> gate.complete(null);
        own(open::run);
        stream.enqueueHost(List.of(), gate::join);
        return open;
    }

    /** Changes settings until the check ends. They are in force when this returns. */
    SettingsChange configure(String pid, Map<String, String> settings) throws IOException {
        SettingsChange change = own(new SettingsChange(context, service(ConfigurationAdmin.class), pid));
        change.set(settings);
        return change;
    }

    /** Host memory that stays valid until whatever is made after it has been closed. */
    @SuppressWarnings("ReachabilityFenceUsage") // close() is the finally block.
    Arena arena() {
        Arena arena = Arena.ofAuto();
        own(() -> Reference.reachabilityFence(arena));
        return arena;
    }

    /** An empty folder for plain files, which go with it when the check ends. */
    Path folder() throws IOException {
        Path folder = Files.createTempDirectory("hotbay-verify");
        own(() -> {
            try (Stream<Path> files = Files.list(folder)) {
                for (Path file : files.toList()) {
                    Files.delete(file);
                }
            }
            Files.delete(folder);
        });
        return folder;
    }

    /** Waits for queued work and gives all idle blocks back, so that figures can be compared. */
    void emptyCaches() {
        device.synchronize();
        device.cache().emptyCache();
        try {
            pool().emptyCache();
        } catch (Skipped ignored) {
            // Without the pinned bundle there is no pool to empty.
        }
    }

    @Override
    public void close() {
        boolean interrupted = Thread.interrupted();
        IllegalStateException failure = null;
        for (AutoCloseable resource = owned.poll(); resource != null; resource = owned.poll()) {
            try {
                resource.close();
            } catch (Exception e) {
                failure = failure == null ? new IllegalStateException("Cleaning up failed: " + e, e) : failure;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        if (failure != null) {
            throw failure;
        }
    }

    private <T> Collection<ServiceReference<T>> references(Class<T> type) {
        try {
            return context.getServiceReferences(type, null);
        } catch (InvalidSyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Version version(ServiceReference<?> reference) {
        Bundle bundle = reference.getBundle();
        return bundle == null ? Version.emptyVersion : bundle.getVersion();
    }

    private boolean findsTheDevice(Driver candidate) {
        try {
            return candidate.kind().equals(device.kind()) && candidate.devices().size() > device.ordinal();
        } catch (UnavailableException | LinkageError _) {
            return false;
        }
    }

    private <T> T use(Class<T> type, @Nullable ServiceReference<T> reference) {
        T service = reference == null ? null : context.getService(reference);
        if (service == null) {
            throw new Skipped("There is no " + type.getSimpleName() + " service.");
        }
        own(() -> context.ungetService(reference));
        return service;
    }

    /** Ends a check that cannot be made here, and says why. */
    static final class Skipped extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Skipped(String reason) {
            super(reason);
        }
    }
}
