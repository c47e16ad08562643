package dev.hotbay.storage.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.core.Metric;
import dev.hotbay.core.MetricSource;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.ffm.NativeAccess;
import dev.hotbay.shared.leaving.LeavingBundles;
import dev.hotbay.shared.settings.Settings;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.internal.direct.DeviceScratch;
import dev.hotbay.storage.internal.direct.Providers;
import dev.hotbay.storage.internal.direct.StandingRegistrations;
import dev.hotbay.storage.internal.transfer.IoQueue;
import dev.hotbay.storage.internal.transfer.TransferMetrics;
import dev.hotbay.storage.spi.DirectStorage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.osgi.framework.Bundle;
import org.osgi.framework.ServiceReference;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;
import org.osgi.service.metatype.annotations.Designate;

/** The storage service, with the providers that come and go beneath it. */
@Component(
        service = {Storage.class, StatusSource.class, MetricSource.class},
        configurationPid = "hotbay.storage")
@Designate(ocd = StorageSettings.Config.class)
public final class StorageService implements Storage, StatusSource, MetricSource, AutoCloseable {
    /** How long stopping waits for queued work. What takes longer still finishes, and cleans up after itself. */
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(3);

    private final Scope ownScope;
    private final Lease reclaimersKeptOut;
    private final Providers providers = new Providers(this::providersChanged);
    private final Set<OpenFile> openFiles = ConcurrentHashMap.newKeySet();
    private volatile StorageSettings settings = StorageSettings.of(Settings.defaults(StorageSettings.Config.class));
    private final IoQueue queue = new IoQueue(settings.limits());
    private final TransferMetrics metrics = new TransferMetrics(queue);
    private final StandingRegistrations registrations =
            new StandingRegistrations(providers, () -> settings.direct() != StorageSettings.Direct.OFF);

    @Activate
    public StorageService(@Reference Scopes scopes, Map<String, ?> properties) {
        ownScope = scopes.own();
        configure(properties);
        reclaimersKeptOut = DeviceScratch.keepReclaimersOut(ownScope);
    }

    @Modified
    public void configure(Map<String, ?> properties) {
        Settings.apply(StorageSettings.Config.class, properties, given -> {
            settings = StorageSettings.of(given);
            queue.configure(settings.limits());
            registrations.follow();
        });
    }

    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addProvider(DirectStorage provider, ServiceReference<DirectStorage> reference) {
        Bundle bundle = reference.getBundle();
        if (bundle != null) {
            providers.add(provider, bundle.getVersion());
        }
    }

    /** Its library setting may have changed. */
    void updatedProvider(DirectStorage provider) {
        providers.rescan();
    }

    void removeProvider(DirectStorage provider) {
        providers.remove(provider, STOP_TIMEOUT, LeavingBundles.isFrameworkStopping());
    }

    @Override
    public StorageFile open(Path path, Mode mode, Scope scope) {
        return open(path, mode, scope, new Option[0]);
    }

    @Override
    public StorageFile open(Path path, Mode mode, Scope scope, Option... options) {
        queue.checkRunning();
        NativeAccess.require();
        var file = new OpenFile(
                path,
                mode,
                List.of(options),
                queue,
                new Router.Paths(() -> settings, providers, this::forStaging, metrics),
                openFiles);
        file.joinScope(scope);
        return file;
    }

    @Override
    public Lease register(Buffer buffer) {
        Device device = buffer.device();
        if (buffer.kind() != (device.isHost() ? MemoryKind.HOST : MemoryKind.DEVICE)) {
            throw new IllegalArgumentException("Only device memory can be registered for direct storage, and this is "
                    + buffer.kind() + " memory of " + device.id() + ". It can be read and written as it is.");
        }
        queue.checkRunning();
        return ScopedLease.of(device.scope(), "buffer registration", registrations.add(buffer));
    }

    @Override
    public Lease register(DeviceStream stream) {
        queue.checkRunning();
        return ScopedLease.of(stream.device().scope(), "stream registration", registrations.add(stream));
    }

    @Override
    public boolean hasRefused(Object provider) {
        return providers.hasRefused(provider);
    }

    @Override
    public List<Status> status() {
        return providers.status();
    }

    @Override
    public void rescan() {
        providers.rescan();
    }

    @Override
    public List<Metric> metrics() {
        return metrics.metrics();
    }

    @Deactivate
    @Override
    public void close() {
        queue.stop(STOP_TIMEOUT);
        openFiles.forEach(OpenFile::close);
        providers.removeAll(STOP_TIMEOUT);
        reclaimersKeptOut.close();
        LeavingBundles.keepUsable(StorageService.class);
    }

    /**
     * Staging is this bundle's own, so that a transfer outlives the application that submitted it and needs none of its
     * quota. What is still queued when this bundle stops goes on in the scope of its memory.
     */
    private Device forStaging(Device device) {
        return queue.isStopped() && device.scope().isOpen() ? device : device.in(ownScope);
    }

    private void providersChanged() {
        registrations.follow();
    }
}
