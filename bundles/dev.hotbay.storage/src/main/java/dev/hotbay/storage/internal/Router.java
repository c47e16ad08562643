package dev.hotbay.storage.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Device;
import dev.hotbay.device.Memory;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.internal.direct.DirectFile;
import dev.hotbay.storage.internal.direct.Providers;
import dev.hotbay.storage.internal.posix.Descriptor;
import dev.hotbay.storage.internal.posix.Direction;
import dev.hotbay.storage.internal.posix.UncachedIo;
import dev.hotbay.storage.internal.transfer.HeldMemory;
import dev.hotbay.storage.internal.transfer.HostIo;
import dev.hotbay.storage.internal.transfer.HostMover;
import dev.hotbay.storage.internal.transfer.Mover;
import dev.hotbay.storage.internal.transfer.StagedMover;
import dev.hotbay.storage.internal.transfer.TransferMetrics;
import dev.hotbay.storage.internal.transfer.TransferProgress;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** Picks the path for each transfer of one file: host, direct or staged. */
final class Router implements AutoCloseable {
    private final Descriptor file;
    private final Paths paths;
    private final UncachedIo uncached;
    private final DirectFile direct;

    /**
     * What the routers of all files choose from.
     *
     * @param staging gives a device in the scope that is to own the pinned chunks
     */
    record Paths(
            Supplier<StorageSettings> settings,
            Providers providers,
            UnaryOperator<Device> staging,
            TransferMetrics metrics) {}

    Router(Descriptor file, boolean writable, boolean avoidCache, Paths paths) {
        this.file = file;
        this.paths = paths;
        this.uncached = new UncachedIo(file, writable, avoidCache);
        this.direct = new DirectFile(file, writable, paths.providers());
    }

    Mover moverFor(Memory memory, Lease held, Direction direction) {
        StorageSettings settings = paths.settings().get();
        boolean bypass = uncached.isAlways() || (direction == Direction.READ && settings.bypassCache());
        var io = new HostIo(file, direction, bypass ? uncached : null);
        if (memory.kind().isHostAccessible() || memory.byteSize() == 0) {
            return new HostMover(io, memory.address());
        }
        var onDevice = new HeldMemory(memory, held, paths.staging());
        return switch (settings.direct()) {
            case OFF -> new StagedMover(io, onDevice, "storage.direct is off");
            case AUTO -> direct.moverFor(onDevice, direction, new StagedMover(io, onDevice, ""));
            case REQUIRED -> direct.moverFor(onDevice, direction, null);
        };
    }

    /** Counts a transfer that has ended. Staging is no fallback where it was asked for. */
    void count(String device, Direction direction, TransferProgress progress, boolean failed) {
        TransferMetrics metrics = paths.metrics();
        metrics.moved(device, direction, progress);
        if (progress.bytesBy(Route.Kind.STAGED) > 0 && paths.settings().get().direct() != StorageSettings.Direct.OFF) {
            metrics.fellBack();
        }
        if (failed) {
            metrics.failed(device);
        }
    }

    @Override
    public void close() {
        uncached.close();
        direct.close();
    }
}
