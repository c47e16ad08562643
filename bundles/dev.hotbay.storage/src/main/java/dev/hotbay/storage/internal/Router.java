package dev.hotbay.storage.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Device;
import dev.hotbay.device.Memory;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.internal.direct.DirectFile;
import dev.hotbay.storage.internal.direct.Providers;
import dev.hotbay.storage.internal.posix.ColdReads;
import dev.hotbay.storage.internal.posix.Descriptor;
import dev.hotbay.storage.internal.posix.Direction;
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
    private final ColdReads cold;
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

    Router(Descriptor file, boolean writable, Paths paths) {
        this.file = file;
        this.paths = paths;
        this.cold = new ColdReads(file);
        this.direct = new DirectFile(file, writable, paths.providers());
    }

    Mover moverFor(Memory memory, Lease held, Direction direction) {
        StorageSettings settings = paths.settings().get();
        var io = new HostIo(file, direction, direction == Direction.READ && settings.bypassCache() ? cold : null);
        if (memory.kind().isHostAccessible() || memory.byteSize() == 0) {
            return new HostMover(io, memory.address());
        }
        return switch (settings.direct()) {
            case OFF -> new StagedMover(io, memory, held, paths.staging(), "storage.direct is off");
            case AUTO -> direct.moverFor(memory, direction, new StagedMover(io, memory, held, paths.staging(), ""));
            case REQUIRED -> direct.moverFor(memory, direction, null);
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
        cold.close();
        direct.close();
    }
}
