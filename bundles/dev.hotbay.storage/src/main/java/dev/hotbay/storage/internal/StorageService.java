package dev.hotbay.storage.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.ffm.NativeAccess;
import dev.hotbay.shared.settings.Settings;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.internal.direct.Provider;
import dev.hotbay.storage.internal.direct.Providers;
import dev.hotbay.storage.internal.direct.Registration;
import dev.hotbay.storage.internal.transfer.IoQueue;
import dev.hotbay.storage.spi.DirectStorage;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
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
        service = {Storage.class, StatusSource.class},
        configurationPid = "hotbay.storage")
@Designate(ocd = StorageSettings.Config.class)
public final class StorageService implements Storage, StatusSource, AutoCloseable {
    /** How long stopping waits for queued work. What takes longer still finishes, and cleans up after itself. */
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(3);

    private final Scope ownScope;
    private final Providers providers = new Providers();
    private final Set<OpenFile> openFiles = ConcurrentHashMap.newKeySet();
    private volatile StorageSettings settings = StorageSettings.of(Settings.defaults(StorageSettings.Config.class));
    private final IoQueue queue = new IoQueue(settings.limits());

    @Activate
    public StorageService(@Reference Scopes scopes, Map<String, ?> properties) {
        ownScope = scopes.own();
        configure(properties);
    }

    @Modified
    public void configure(Map<String, ?> properties) {
        Settings.apply(StorageSettings.Config.class, properties, given -> {
            settings = StorageSettings.of(given);
            queue.configure(settings.limits());
        });
    }

    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    public void addProvider(DirectStorage provider) {
        providers.add(provider);
    }

    public void removeProvider(DirectStorage provider) {
        providers.remove(provider, STOP_TIMEOUT);
    }

    @Override
    public StorageFile open(Path path, Mode mode, Scope scope) {
        queue.checkRunning();
        NativeAccess.require();
        var file = new OpenFile(
                path, mode, queue, new Router.Paths(() -> settings, providers, this::forStaging), openFiles);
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
        Provider provider = buffer.byteSize() == 0 ? null : usableProvider(device);
        Runnable release =
                provider == null ? buffer.leaseInStreamOrder()::close : weakly(provider.registerBuffer(buffer));
        return ScopedLease.of(device.scope(), "buffer registration", release);
    }

    @Override
    public Lease register(DeviceStream stream) {
        Provider provider = usableProvider(stream.device());
        long handle = provider == null ? 0 : stream.handle();
        Runnable release = provider == null || handle == 0
                ? stream.lease()::close
                : weakly(provider.registerStream(stream, handle));
        return ScopedLease.of(stream.device().scope(), "stream registration", release);
    }

    @Override
    public List<Status> status() {
        return providers.all().stream().map(Provider::status).toList();
    }

    @Override
    public void rescan() {
        providers.all().forEach(Provider::rescan);
    }

    @Deactivate
    @Override
    public void close() {
        queue.stop(STOP_TIMEOUT);
        openFiles.forEach(OpenFile::close);
        providers.all().forEach(provider -> removeProvider(provider.vendor()));
    }

    /**
     * Staging is this bundle's own, so that a transfer outlives the application that submitted it and needs none of its
     * quota. What is still queued when this bundle stops goes on in the scope of its memory.
     */
    private Device forStaging(Device device) {
        return queue.isStopped() && device.scope().isOpen() ? device : device.in(ownScope);
    }

    private @Nullable Provider usableProvider(Device device) {
        queue.checkRunning();
        Provider provider = settings.direct() == StorageSettings.Direct.OFF ? null : providers.of(device);
        return provider != null && provider.ready(device) == null ? provider : null;
    }

    /** A provider holds its registrations until it stops. The application's lease must not keep it loaded after that. */
    private static Runnable weakly(Registration registration) {
        var reference = new WeakReference<>(registration);
        return () -> {
            Registration live = reference.get();
            if (live != null) {
                live.close();
            }
        };
    }
}
