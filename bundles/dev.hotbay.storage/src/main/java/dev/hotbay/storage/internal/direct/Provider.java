package dev.hotbay.storage.internal.direct;

import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Status;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.internal.posix.Descriptor;
import dev.hotbay.storage.internal.posix.Shortage;
import dev.hotbay.storage.spi.DirectStorage;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The life of one vendor's direct path: its driver opens on first need, and closes after the last deregistration. */
public final class Provider {
    private static final Duration DEREGISTRATION_TIMEOUT = Duration.ofSeconds(30);

    private final DirectStorage vendor;
    private final NavigableMap<Long, Registration> files = new ConcurrentSkipListMap<>();
    private final NavigableMap<Long, Registration> buffers = new ConcurrentSkipListMap<>();
    private final NavigableMap<Long, Registration> streams = new ConcurrentSkipListMap<>();
    private final Lease driver = Lease.of(this::closeDriver);
    private final CountDownLatch closed = new CountDownLatch(1);
    private final Once<Optional<StorageException>> refusal = new Once<>();
    private volatile @Nullable Device openedOn;
    private volatile boolean blockingMayFallBack;
    private volatile boolean asyncMayFallBack;
    private volatile boolean streamCallsDoNothing;

    Provider(DirectStorage vendor) {
        this.vendor = vendor;
    }

    public DirectStorage vendor() {
        return vendor;
    }

    public Status status() {
        Optional<String> reason = vendor.whyUnavailable()
                .or(() -> Objects.requireNonNullElse(refusal.peek(), Optional.<StorageException>empty())
                        .map(Throwable::getMessage));
        return new Status("storage", vendor.name(), reason.isEmpty(), reason.orElseGet(vendor::describe));
    }

    /** Lets the next transfer try again what was refused. */
    public void rescan() {
        vendor.rescan();
        refusal.forget();
        streamCallsDoNothing = false;
    }

    /** Opens the driver if need be. Returns why the provider cannot serve, or null if it can. */
    public @Nullable StorageException ready(Device device) {
        try (Lease _ = holdDriver()) {
            return refusal.get(() -> open(device)).orElse(null);
        } catch (StorageException e) {
            return e;
        }
    }

    StorageException stopped() {
        return new StorageException("the " + vendor.name() + " bundle has stopped");
    }

    /** Why the calls that enqueue are left alone, if they are. */
    Optional<String> whyNoStreamCalls() {
        return streamCallsDoNothing
                ? Optional.of("the stream calls of " + vendor.name() + " succeed and move nothing, as cuFile's do"
                        + " without a cufile.json")
                : vendor.whyNoStreamCalls();
    }

    void streamCallDidNothing() {
        streamCallsDoNothing = true;
    }

    Route route(boolean async) {
        return (async ? asyncMayFallBack : blockingMayFallBack)
                ? new Route(Route.Kind.UNKNOWN, vendor.name() + " may fall back to ordinary I/O unseen")
                : new Route(Route.Kind.DIRECT, "by " + vendor.name());
    }

    Registration registerFile(Descriptor file, boolean writable, Device device) {
        Descriptor direct = file.reopenDirect(writable);
        try (Lease opened = Lease.of(direct::close)) {
            return register(
                    files,
                    device,
                    opened::share,
                    0,
                    () -> vendor.registerFile(direct.number()),
                    vendor::deregisterFile);
        }
    }

    public Registration registerBuffer(Buffer buffer) {
        long base = buffer.address();
        long byteSize = buffer.byteSize();
        awaitDeregistration(buffers, base, "buffer");
        LongSupplier register = () -> {
            vendor.registerBuffer(base, byteSize);
            return base;
        };
        return register(
                buffers, buffer.device(), buffer::leaseInStreamOrder, byteSize, register, vendor::deregisterBuffer);
    }

    public Registration registerStream(DeviceStream stream, long handle) {
        awaitDeregistration(streams, handle, "stream");
        LongSupplier register = () -> {
            vendor.registerStream(handle);
            return handle;
        };
        return register(streams, stream.device(), stream, 0, register, vendor::deregisterStream);
    }

    /** Holds the registered buffer that a range lies in, if there is one. */
    Registration.@Nullable Hold holdBuffer(long address, long byteSize) {
        Map.Entry<Long, Registration> below = buffers.floorEntry(address);
        return below != null && below.getValue().covers(address, byteSize)
                ? below.getValue().tryHold()
                : null;
    }

    Registration.@Nullable Hold holdStream(long handle) {
        Registration stream = streams.get(handle);
        return stream == null ? null : stream.tryHold();
    }

    /** Revokes every registration, and gives the transfers that hold them some time to end. The rest follows later. */
    void stop(Duration timeout) {
        driver.close();
        List.of(streams, buffers, files).forEach(table -> table.values().forEach(Registration::close));
        try {
            if (!closed.await(timeout.toNanos(), TimeUnit.NANOSECONDS)) {
                LoggerFactory.getLogger(Provider.class)
                        .info("{} has stopped with work still queued, and will close after it.", vendor.name());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns a refusal that will last, and throws one that a shortage explains. */
    private Optional<StorageException> open(Device device) {
        try {
            device.runForeign(() -> {
                if (openedOn == null) {
                    vendor.open();
                    openedOn = device;
                }
                blockingMayFallBack = vendor.mayFallBack(false);
                asyncMayFallBack = vendor.mayFallBack(true);
                vendor.whyNoDirectPath().ifPresent(reason -> {
                    throw new StorageException(reason);
                });
            });
            return Optional.empty();
        } catch (StorageException e) {
            if (Shortage.explains(e)) {
                vendor.rescan();
                throw e;
            }
            return Optional.of(e);
        }
    }

    private Lease holdDriver() {
        try {
            return driver.share();
        } catch (IllegalStateException e) {
            throw stopped();
        }
    }

    private Registration register(
            Map<Long, Registration> table,
            Device device,
            Leasable subject,
            long byteSize,
            LongSupplier register,
            LongConsumer deregister) {
        StorageException unusable = ready(device);
        if (unusable != null) {
            throw unusable;
        }
        try (Lease opened = holdDriver();
                Lease leased = subject.lease()) {
            var result = new AtomicLong();
            device.runForeign(() -> result.set(register.getAsLong()));
            long handle = result.get();
            Lease open = opened.share();
            Lease held = leased.share();
            var registration = new Registration(handle, byteSize, device, () -> deregister.accept(handle), gone -> {
                table.remove(handle, gone);
                held.close();
                open.close();
            });
            table.put(handle, registration);
            if (!driver.isOpen()) { // A stop meanwhile may have missed it.
                registration.close();
            }
            return registration;
        }
    }

    /** Deregistration runs in the background, and the vendor would refuse to register the same thing before it ends. */
    private static void awaitDeregistration(Map<Long, Registration> table, long handle, String what) {
        Registration earlier = table.get(handle);
        if (earlier != null) {
            if (earlier.isOpen()) {
                throw new IllegalStateException("The " + what + " is registered already.");
            }
            earlier.deregistered().await(DEREGISTRATION_TIMEOUT);
        }
    }

    private void closeDriver() {
        Device device = openedOn;
        if (device == null) {
            closed.countDown();
            return;
        }
        device.releaseForeign(() -> {
            try {
                vendor.close();
            } catch (RuntimeException e) {
                LoggerFactory.getLogger(Provider.class).warn("Closing {} failed: {}", vendor.name(), e.getMessage());
            } finally {
                closed.countDown();
            }
        });
    }
}
