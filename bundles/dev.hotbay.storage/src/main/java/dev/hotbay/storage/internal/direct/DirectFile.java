package dev.hotbay.storage.internal.direct;

import dev.hotbay.device.Device;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.internal.posix.Descriptor;
import dev.hotbay.storage.internal.posix.Direction;
import dev.hotbay.storage.internal.posix.Posix;
import dev.hotbay.storage.internal.posix.Shortage;
import dev.hotbay.storage.internal.transfer.HeldMemory;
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
    // Weak, so that an open file does not keep a provider's bundle loaded. A driver holds its own registrations.
    private final Map<VendorDriver, Once<WeakReference<Registration>>> registrations = new WeakHashMap<>();
    private final Map<VendorDriver, String> refusals = new WeakHashMap<>();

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
    public Mover moverFor(HeldMemory memory, Direction direction, @Nullable StagedMover fallback) {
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

    private Mover directMover(HeldMemory memory, Direction direction, @Nullable StagedMover fallback) {
        while (true) {
            VendorDriver driver = providers.driverFor(memory.device());
            try {
                return directMover(driver, memory, direction, fallback);
            } catch (StorageException e) {
                if (!driver.isStopped()) { // Or else a successor may be there.
                    throw e;
                }
            }
        }
    }

    private Mover directMover(
            VendorDriver driver, HeldMemory memory, Direction direction, @Nullable StagedMover fallback) {
        Device device = memory.device();
        boolean required = fallback == null;
        if (required && driver.route(false).kind() != Route.Kind.DIRECT) {
            throw new StorageException(driver.route(false).reason() + ". Turn off its compatibility mode.");
        }
        Registration.Hold registered = hold(driver, device, required);
        try {
            return new DirectMover(driver, registered, file, direction, memory, fallback);
        } catch (RuntimeException | Error e) {
            registered.lease().close();
            throw e;
        }
    }

    private Registration.Hold hold(VendorDriver driver, Device device, boolean required) {
        Once<WeakReference<Registration>> once;
        synchronized (this) {
            once = registrations.computeIfAbsent(driver, _ -> new Once<>());
        }
        Registration registration = once.get(() -> new WeakReference<>(register(driver, device, required)))
                .get();
        Registration.Hold hold = registration == null ? null : registration.tryHold();
        if (hold == null) {
            throw driver.stopped();
        }
        return hold;
    }

    private Registration register(VendorDriver driver, Device device, boolean required) {
        synchronized (this) {
            String refusal = refusals.get(driver);
            if (refusal != null && !required) {
                throw new StorageException(refusal);
            }
        }
        try {
            return driver.registerFile(file, writable, device);
        } catch (StorageException e) {
            if (!Shortage.explains(e)) {
                synchronized (this) {
                    refusals.put(driver, String.valueOf(e.getMessage()));
                }
            }
            throw e;
        }
    }
}
