package dev.hotbay.storage.internal.direct;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Device;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.internal.posix.Descriptor;
import dev.hotbay.storage.internal.posix.Shortage;
import dev.hotbay.storage.spi.DirectStorage;
import dev.hotbay.storage.spi.DriverHandOver;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A vendor's driver, with all that is registered there. It opens on first need, may pass from one revision of its
 * provider to another, and once stopped closes after the last deregistration.
 */
final class VendorDriver {
    private final String name;
    private final NavigableMap<Long, Registration> files = new ConcurrentSkipListMap<>();
    private final NavigableMap<Long, Registration> buffers = new ConcurrentSkipListMap<>();
    private final NavigableMap<Long, Registration> streams = new ConcurrentSkipListMap<>();
    private final Lease running = Lease.of(this::close);
    private final Once<Optional<StorageException>> refusal = new Once<>();
    private volatile Owner owner;
    private volatile @Nullable Device openedOn;
    private volatile boolean blockingMayFallBack;
    private volatile boolean asyncMayFallBack;
    private volatile boolean streamCallsDoNothing;

    private record Owner(DirectStorage vendor, Lease hold) {}

    VendorDriver(Revision revision) {
        this.name = revision.name;
        this.owner = new Owner(revision.vendor, revision.hold());
    }

    String name() {
        return name;
    }

    /** The device that first needed it, or null while it is not open. */
    @Nullable
    Device openedOn() {
        return openedOn;
    }

    boolean isStopped() {
        return !running.isOpen();
    }

    /** Calls the revision that has the driver at this moment, which cannot leave meanwhile. */
    <T> T call(Function<DirectStorage, T> call) {
        while (true) {
            Owner current = owner;
            Lease held;
            try {
                held = current.hold.share();
            } catch (IllegalStateException e) {
                if (current.hold.equals(owner.hold)) {
                    throw stopped();
                }
                continue;
            }
            try (held) {
                return call.apply(current.vendor);
            } catch (LinkageError e) { // A bundle that was uninstalled under queued work loads no more classes.
                throw new StorageException("the " + name + " bundle cannot run: " + e);
            }
        }
    }

    void run(Consumer<DirectStorage> call) {
        var _ = call(vendor -> {
            call.accept(vendor);
            return true;
        });
    }

    /** From now on every call goes to the successor, those of queued and running transfers too. */
    void handOverTo(Revision successor) {
        Owner previous = owner;
        ((DriverHandOver) successor.vendor).takeOverDriver(((DriverHandOver) previous.vendor).giveUpDriver());
        owner = new Owner(successor.vendor, successor.hold());
        previous.hold.close();
        forgetRefusals();
    }

    /** Lets the next transfer try again what was refused. */
    void forgetRefusals() {
        refusal.forget();
        streamCallsDoNothing = false;
    }

    /**
     * Opens it if need be.
     *
     * @return why it cannot serve, if that will last
     * @throws StorageException if it has stopped, or a shortage keeps it from opening
     */
    Optional<StorageException> open(Device device) {
        try (Lease _ = hold()) {
            return refusal.get(() -> tryToOpen(device));
        }
    }

    StorageException stopped() {
        return new StorageException("the " + name + " bundle has stopped");
    }

    /** Why the calls that enqueue are left alone, if they are. */
    Optional<String> whyNoStreamCalls() {
        return streamCallsDoNothing
                ? Optional.of("the stream calls of " + name + " succeed and move nothing, as cuFile's do"
                        + " without a cufile.json")
                : call(DirectStorage::whyNoStreamCalls);
    }

    void streamCallDidNothing() {
        streamCallsDoNothing = true;
    }

    Route route(boolean async) {
        return (async ? asyncMayFallBack : blockingMayFallBack)
                ? new Route(Route.Kind.UNKNOWN, name + " may fall back to ordinary I/O unseen")
                : new Route(Route.Kind.DIRECT, "by " + name);
    }

    Registration registerFile(Descriptor file, boolean writable, Device device) {
        Descriptor direct = file.reopenDirect(writable);
        try (Lease opened = Lease.of(direct::close)) {
            return register(
                    files,
                    device,
                    opened,
                    0,
                    vendor -> vendor.registerFile(direct.number()),
                    DirectStorage::deregisterFile);
        }
    }

    Registration registerBuffer(Device device, Lease buffer, long base, long byteSize) {
        ToLongFunction<DirectStorage> register = vendor -> {
            vendor.registerBuffer(base, byteSize);
            return base;
        };
        return register(buffers, device, buffer, byteSize, register, DirectStorage::deregisterBuffer);
    }

    Registration registerStream(Device device, Lease stream, long handle) {
        ToLongFunction<DirectStorage> register = vendor -> {
            vendor.registerStream(handle);
            return handle;
        };
        return register(streams, device, stream, 0, register, DirectStorage::deregisterStream);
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

    /** Revokes every registration. Each goes when the transfers that hold it have ended. */
    void stop() {
        running.close();
        List.of(streams, buffers, files).forEach(table -> table.values().forEach(Registration::close));
    }

    private Optional<StorageException> tryToOpen(Device device) {
        try {
            device.runForeign(() -> run(vendor -> {
                if (openedOn == null) {
                    vendor.open();
                    openedOn = device;
                }
                blockingMayFallBack = vendor.mayFallBack(false);
                asyncMayFallBack = vendor.mayFallBack(true);
                vendor.whyNoDirectPath().ifPresent(reason -> {
                    throw new StorageException(reason);
                });
            }));
            return Optional.empty();
        } catch (StorageException e) {
            if (Shortage.explains(e)) {
                run(DirectStorage::rescan);
                throw e;
            }
            return Optional.of(e);
        }
    }

    private Lease hold() {
        try {
            return running.share();
        } catch (IllegalStateException e) {
            throw stopped();
        }
    }

    private Registration register(
            Map<Long, Registration> table,
            Device device,
            Lease subject,
            long byteSize,
            ToLongFunction<DirectStorage> register,
            ObjLongConsumer<DirectStorage> deregister) {
        try (Lease opened = hold()) {
            var result = new AtomicLong();
            device.runForeign(() -> result.set(call(register::applyAsLong)));
            long handle = result.get();
            Lease open = opened.share();
            Lease held = subject.share();
            Runnable undo = () -> run(vendor -> deregister.accept(vendor, handle));
            var registration = new Registration(this, handle, byteSize, device, undo, gone -> {
                table.remove(handle, gone);
                held.close();
                open.close();
            });
            table.put(handle, registration);
            if (isStopped()) { // A stop meanwhile may have missed it.
                registration.close();
            }
            return registration;
        }
    }

    private void close() {
        Device device = openedOn;
        if (device == null) {
            owner.hold.close();
            return;
        }
        device.releaseForeign(() -> {
            try (Lease _ = owner.hold) {
                run(DirectStorage::close);
            } catch (RuntimeException e) {
                LoggerFactory.getLogger(VendorDriver.class).warn("Closing {} failed: {}", name, e.getMessage());
            }
        });
    }
}
