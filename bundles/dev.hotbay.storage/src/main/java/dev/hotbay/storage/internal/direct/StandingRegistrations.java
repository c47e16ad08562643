package dev.hotbay.storage.internal.direct;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.storage.StorageException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The buffers and streams that applications have registered. Each follows whichever driver serves its device. */
public final class StandingRegistrations {
    private static final Duration DEREGISTRATION_TIMEOUT = Duration.ofSeconds(30);

    private final Map<Key, Entry> entries = new ConcurrentHashMap<>();
    private final Providers providers;
    private final BooleanSupplier enabled;

    private record Key(String deviceKind, String what, long handle) {}

    public StandingRegistrations(Providers providers, BooleanSupplier enabled) {
        this.providers = providers;
        this.enabled = enabled;
    }

    /** Returns what ends the registration. */
    public Runnable add(Buffer buffer) {
        Device device = buffer.device();
        long base = buffer.address();
        long byteSize = buffer.byteSize();
        Lease held = buffer.leaseInStreamOrder();
        if (byteSize == 0) {
            return held::close;
        }
        var key = new Key(device.kind(), "buffer", base);
        return add(new Entry(key, device, held, driver -> driver.registerBuffer(device, held, base, byteSize)));
    }

    /** Returns what ends the registration. */
    public Runnable add(DeviceStream stream) {
        Device device = stream.device();
        // Asking for the handle may block, which is not worth it on a device that has no provider.
        long handle = enabled.getAsBoolean() && providers.anyFor(device) ? stream.handle() : 0;
        Lease held = stream.lease();
        if (handle == 0) {
            return held::close;
        }
        var key = new Key(device.kind(), "stream", handle);
        return add(new Entry(key, device, held, driver -> driver.registerStream(device, held, handle)));
    }

    /** Moves, in the background, each one that is not registered with the driver that now serves. */
    public void follow() {
        entries.values().forEach(Entry::follow);
    }

    private Runnable add(Entry entry) {
        Optional<Registration> registered = Optional.empty();
        CompletableFuture<Optional<Registration>> first = entry.begin();
        try {
            for (Entry earlier; (earlier = entries.putIfAbsent(entry.key, entry)) != null; ) {
                if (!earlier.isClosed()) {
                    if (driverFor(entry.device) == null) {
                        return entry::close;
                    }
                    throw new IllegalStateException("The " + entry.key.what + " is registered already.");
                }
                // The vendor would refuse to register the same thing before its deregistration has ended.
                Completion.of(earlier.gone).await(DEREGISTRATION_TIMEOUT);
            }
            registered = entry.register();
            return entry::close;
        } catch (RuntimeException | Error e) {
            entry.close();
            throw e;
        } finally {
            first.complete(registered);
        }
    }

    private @Nullable VendorDriver driverFor(Device device) {
        try {
            return enabled.getAsBoolean() ? providers.driverFor(device) : null;
        } catch (StorageException noDirectPath) {
            return null;
        }
    }

    /** One buffer or stream. Its changes form a chain, so each begins when the one before has ended. */
    private final class Entry {
        final Key key;
        final Device device;
        final CompletableFuture<@Nullable Void> gone = new CompletableFuture<>();
        private final Lease subject;
        private final Function<VendorDriver, Registration> registrar;

        /** Null once closed, so that the application's lease keeps no provider loaded. */
        private @Nullable CompletableFuture<Optional<Registration>> latest;

        Entry(Key key, Device device, Lease subject, Function<VendorDriver, Registration> registrar) {
            this.key = key;
            this.device = device;
            this.subject = subject;
            this.registrar = registrar;
        }

        /** Returns the chain's first link, for the caller to complete. */
        synchronized CompletableFuture<Optional<Registration>> begin() {
            latest = new CompletableFuture<>();
            return latest;
        }

        synchronized boolean isClosed() {
            return latest == null;
        }

        Optional<Registration> register() {
            for (VendorDriver driver; (driver = driverFor(device)) != null; ) {
                try {
                    return Optional.of(registrar.apply(driver));
                } catch (StorageException e) {
                    if (!driver.isStopped()) {
                        throw e;
                    }
                }
            }
            return Optional.empty();
        }

        synchronized void follow() {
            if (latest != null) {
                latest = latest.thenCompose(this::move).exceptionally(failure -> {
                    LoggerFactory.getLogger(StandingRegistrations.class)
                            .warn(
                                    "A {} on {} could not be registered anew. Its transfers work, but may be slower: {}",
                                    key.what,
                                    device.id(),
                                    failure.getMessage());
                    return Optional.empty();
                });
            }
        }

        void close() {
            CompletableFuture<Optional<Registration>> last;
            synchronized (this) {
                last = latest;
                latest = null;
            }
            if (last != null) {
                var _ = last.thenCompose(this::deregister).whenComplete((_, _) -> {
                    entries.remove(key, this);
                    subject.close();
                    gone.complete(null);
                });
            }
        }

        private CompletableFuture<Optional<Registration>> move(Optional<Registration> present) {
            if (present.isPresent() && providers.serves(present.get().driver())) {
                return completedFuture(present);
            }
            // Registering pins memory, so like deregistering it waits for a time when it cannot break a capture.
            return deregister(present)
                    .thenCompose(_ -> enabled.getAsBoolean() && providers.anyFor(device)
                            ? CompletableFuture.supplyAsync(this::register, device::releaseForeign)
                            : completedFuture(Optional.empty()));
        }

        private CompletableFuture<@Nullable Void> deregister(Optional<Registration> present) {
            present.ifPresent(Registration::close);
            return present.map(Registration::deregistered).orElseGet(() -> completedFuture(null));
        }
    }
}
