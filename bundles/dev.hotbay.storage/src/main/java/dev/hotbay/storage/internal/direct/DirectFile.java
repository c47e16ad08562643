package dev.hotbay.storage.internal.direct;

import dev.hotbay.device.Device;
import dev.hotbay.device.Memory;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.internal.posix.Descriptor;
import dev.hotbay.storage.internal.posix.Direction;
import dev.hotbay.storage.internal.posix.Posix;
import dev.hotbay.storage.internal.posix.Shortage;
import dev.hotbay.storage.internal.transfer.Mover;
import dev.hotbay.storage.internal.transfer.StagedMover;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/** One file's direct path. It registers the file with a vendor when a transfer first goes that way. */
public final class DirectFile implements AutoCloseable {
    private final Descriptor file;
    private final boolean writable;
    private final Providers providers;
    // Weak, so that an open file does not keep a provider's bundle loaded. A provider holds its own registrations.
    private final Map<Provider, Once<WeakReference<Registration>>> registrations = new WeakHashMap<>();
    private final Map<Provider, String> refusals = new WeakHashMap<>();

    public DirectFile(Descriptor file, boolean writable, Providers providers) {
        this.file = file;
        this.writable = writable;
        this.providers = providers;
    }

    /**
     * Returns the fallback itself, with the reason, where there is no direct path.
     *
     * @param fallback null if the direct path is required
     */
    public Mover moverFor(Memory memory, Direction direction, @Nullable StagedMover fallback) {
        try {
            return directMover(memory, direction, fallback);
        } catch (StorageException refusal) {
            if (fallback == null) {
                throw forbidden(file, refusal);
            }
            fallback.because(String.valueOf(refusal.getMessage()));
            return fallback;
        }
    }

    static StorageException forbidden(Descriptor file, StorageException refusal) {
        return new StorageException(
                "There is no direct path for " + Posix.show(file.path())
                        + ", and storage.direct=required forbids any other: " + refusal.getMessage(),
                refusal);
    }

    /** Runs once no transfer holds the file, so nothing is being registered. */
    @Override
    public void close() {
        List<Once<WeakReference<Registration>>> all;
        synchronized (this) {
            all = List.copyOf(registrations.values());
        }
        for (Once<WeakReference<Registration>> once : all) {
            WeakReference<Registration> known = once.peek();
            Registration registration = known == null ? null : known.get();
            if (registration != null) {
                registration.close();
            }
        }
    }

    private Mover directMover(Memory memory, Direction direction, @Nullable StagedMover fallback) {
        Device device = memory.device();
        Provider provider = providers.of(device);
        if (provider == null) {
            throw new StorageException("no direct storage provider for " + device.kind() + " is running");
        }
        StorageException unusable = provider.ready(device);
        if (unusable != null) {
            throw unusable;
        }
        boolean required = fallback == null;
        if (required && provider.route(false).kind() != Route.Kind.DIRECT) {
            throw new StorageException(provider.route(false).reason() + ". Turn off its compatibility mode.");
        }
        Registration.Hold registered = hold(provider, device, required);
        try {
            return new DirectMover(provider, registered, file, direction, memory, fallback);
        } catch (RuntimeException | Error e) {
            registered.lease().close();
            throw e;
        }
    }

    private Registration.Hold hold(Provider provider, Device device, boolean required) {
        Once<WeakReference<Registration>> once;
        synchronized (this) {
            once = registrations.computeIfAbsent(provider, _ -> new Once<>());
        }
        Registration registration = once.get(() -> new WeakReference<>(register(provider, device, required)))
                .get();
        Registration.Hold hold = registration == null ? null : registration.tryHold();
        if (hold == null) {
            throw provider.stopped();
        }
        return hold;
    }

    private Registration register(Provider provider, Device device, boolean required) {
        synchronized (this) {
            String refusal = refusals.get(provider);
            if (refusal != null && !required) {
                throw new StorageException(refusal);
            }
        }
        try {
            return provider.registerFile(file, writable, device);
        } catch (StorageException e) {
            if (!Shortage.explains(e)) {
                synchronized (this) {
                    refusals.put(provider, String.valueOf(e.getMessage()));
                }
            }
            throw e;
        }
    }
}
