package dev.hotbay.storage.internal;

import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.core.Status;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.spi.DirectStorage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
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
final class Provider {
    private static final Duration DEREGISTRATION_PATIENCE = Duration.ofSeconds(30);

    private final DirectStorage vendor;
    private final NavigableMap<Long, Registration> files = new ConcurrentSkipListMap<>();
    private final NavigableMap<Long, Registration> buffers = new ConcurrentSkipListMap<>();
    private final NavigableMap<Long, Registration> streams = new ConcurrentSkipListMap<>();
    private final Lease driver = Lease.of(this::closeDriver);
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile @Nullable Device openedOn;
    private volatile @Nullable StorageException unusable;
    private volatile boolean blockingMayFallBack;
    private volatile boolean asyncMayFallBack;

    Provider(DirectStorage vendor) {
        this.vendor = vendor;
    }

    DirectStorage vendor() {
        return vendor;
    }

    Status status() {
        Optional<String> reason =
                vendor.whyUnavailable().or(() -> Optional.ofNullable(unusable).map(Provider::message));
        return new Status("storage", vendor.name(), reason.isEmpty(), reason.orElseGet(vendor::describe));
    }

    /** Lets the next transfer try again to open a driver that would not open. */
    void rescan() {
        vendor.rescan();
        unusable = null;
    }

    /** Opens the driver if need be. Returns why the provider cannot serve, or null if it can. */
    synchronized @Nullable StorageException ready(Device device) {
        if (!driver.isOpen()) {
            return new StorageException("the " + vendor.name() + " bundle has stopped");
        }
        if (openedOn == null && unusable == null) {
            try {
                device.runForeign(() -> {
                    vendor.open();
                    openedOn = device;
                    blockingMayFallBack = vendor.mayFallBack(false);
                    asyncMayFallBack = vendor.mayFallBack(true);
                });
            } catch (StorageException e) {
                unusable = e;
            }
        }
        return unusable;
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

    Registration registerBuffer(Buffer buffer) {
        long base = buffer.address();
        long byteSize = buffer.byteSize();
        awaitVacancy(buffers, base, "buffer");
        LongSupplier register = () -> {
            vendor.registerBuffer(base, byteSize);
            return base;
        };
        return register(buffers, buffer.device(), buffer, byteSize, register, vendor::deregisterBuffer);
    }

    Registration registerStream(DeviceStream stream, long handle) {
        awaitVacancy(streams, handle, "stream");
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
    void stop(Duration patience) {
        List<Registration> revoked = new ArrayList<>();
        synchronized (this) {
            List.of(streams, buffers, files).forEach(table -> revoked.addAll(table.values()));
            driver.close();
        }
        revoked.forEach(Registration::close);
        try {
            if (!closed.await(patience.toNanos(), TimeUnit.NANOSECONDS)) {
                LoggerFactory.getLogger(Provider.class)
                        .info("{} has stopped with work still queued, and will close after it.", vendor.name());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized Registration register(
            Map<Long, Registration> table,
            Device device,
            Leasable subject,
            long byteSize,
            LongSupplier register,
            LongConsumer deregister) {
        StorageException refusal = ready(device);
        if (refusal != null) {
            throw refusal;
        }
        Lease held = subject.lease();
        var result = new AtomicLong();
        try {
            device.runForeign(() -> result.set(register.getAsLong()));
        } catch (RuntimeException e) {
            held.close();
            throw e;
        }
        long handle = result.get();
        Lease open = driver.share();
        var registration = new Registration(handle, byteSize, device, () -> deregister.accept(handle), gone -> {
            table.remove(handle, gone);
            held.close();
            open.close();
        });
        table.put(handle, registration);
        return registration;
    }

    /** Deregistration runs in the background, and the vendor would refuse to register the same thing before it ends. */
    private static void awaitVacancy(Map<Long, Registration> table, long handle, String what) {
        Registration earlier = table.get(handle);
        if (earlier != null) {
            if (earlier.isOpen()) {
                throw new IllegalStateException("The " + what + " is registered already.");
            }
            earlier.deregistered().await(DEREGISTRATION_PATIENCE);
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

    private static String message(StorageException failure) {
        return String.valueOf(failure.getMessage());
    }
}
