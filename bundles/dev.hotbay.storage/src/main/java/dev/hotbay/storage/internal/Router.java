package dev.hotbay.storage.internal;

import dev.hotbay.device.Device;
import dev.hotbay.device.Memory;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.internal.StorageSettings.Direct;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.function.UnaryOperator;

/** Picks the way for each transfer of one file, and registers the file with a vendor when it first goes directly. */
final class Router implements AutoCloseable {
    private final Descriptor file;
    private final boolean writable;
    private final Providers providers;
    private final UnaryOperator<Device> staging;
    private final ColdReads cold;
    // Weak, so that an open file does not keep a provider's bundle loaded. A provider holds its own registrations.
    private final Map<Provider, WeakReference<Registration>> registrations = new WeakHashMap<>();
    private final Map<Provider, String> refusals = new WeakHashMap<>();

    Router(Descriptor file, boolean writable, Providers providers, UnaryOperator<Device> staging) {
        this.file = file;
        this.writable = writable;
        this.providers = providers;
        this.staging = staging;
        this.cold = new ColdReads(file);
    }

    static StorageException forbidden(Descriptor file, StorageException refusal) {
        return new StorageException(
                "There is no direct path for " + Posix.show(file.path())
                        + ", and storage.direct=required forbids any other: " + refusal.getMessage(),
                refusal);
    }

    Mover moverFor(Memory memory, Direction direction, StorageSettings settings) {
        Direct setting = settings.direct();
        var io = new HostIo(file, direction, direction == Direction.READ && settings.bypassCache() ? cold : null);
        if (memory.kind().isHostAccessible() || memory.byteSize() == 0) {
            return new HostMover(io, memory.address());
        }
        if (setting == Direct.OFF) {
            return new StagedMover(io, memory, staging, "storage.direct is off");
        }
        try {
            return direct(memory, io, setting == Direct.REQUIRED);
        } catch (StorageException refusal) {
            if (setting == Direct.REQUIRED) {
                throw forbidden(file, refusal);
            }
            return new StagedMover(io, memory, staging, String.valueOf(refusal.getMessage()));
        }
    }

    private Mover direct(Memory memory, HostIo io, boolean required) {
        Device device = memory.device();
        Provider provider = providers.of(device);
        if (provider == null) {
            throw new StorageException("no direct storage provider for " + device.kind() + " is running");
        }
        StorageException unusable = provider.ready(device);
        if (unusable != null) {
            throw unusable;
        }
        if (required && provider.route(false).kind() != Route.Kind.DIRECT) {
            throw new StorageException(provider.route(false).reason() + ". Turn off its compatibility mode.");
        }
        StagedMover fallback = required ? null : new StagedMover(io, memory, staging, "");
        Registration.Hold registered = hold(provider, device, required);
        try {
            return new DirectMover(provider, registered, file, io.direction(), memory, fallback);
        } catch (RuntimeException e) {
            registered.lease().close();
            throw e;
        }
    }

    private synchronized Registration.Hold hold(Provider provider, Device device, boolean required) {
        String refusal = refusals.get(provider);
        if (refusal != null && !required) {
            throw new StorageException(refusal);
        }
        WeakReference<Registration> known = registrations.get(provider);
        Registration registration = known == null ? null : known.get();
        if (registration == null) {
            try {
                registration = provider.registerFile(file, writable, device);
            } catch (StorageException e) {
                refusals.put(provider, String.valueOf(e.getMessage()));
                throw e;
            }
            registrations.put(provider, new WeakReference<>(registration));
        }
        Registration.Hold hold = registration.tryHold();
        if (hold == null) {
            throw new StorageException("the " + provider.vendor().name() + " bundle has stopped");
        }
        return hold;
    }

    @Override
    public synchronized void close() {
        cold.close();
        for (WeakReference<Registration> known : registrations.values()) {
            Registration registration = known.get();
            if (registration != null) {
                registration.close();
            }
        }
    }
}
