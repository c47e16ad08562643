package dev.hotbay.device.internal.transfer;

import dev.hotbay.device.internal.driver.DriverLink;
import dev.hotbay.device.internal.driver.Operation;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.memory.MemoryHandle;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.PeerCopies;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * How one device's driver copies between two pieces of memory.
 *
 * @param source the source's device, or null for the host
 * @param target the target's
 */
record Route(@Nullable VendorContext source, @Nullable VendorContext target) {
    static Route of(MemoryHandle source, MemoryHandle target) {
        return new Route(CopyChecks.deviceOf(source), CopyChecks.deviceOf(target));
    }

    CopyKind kind() {
        if (source == null) {
            return target == null ? CopyKind.HOST_TO_HOST : CopyKind.HOST_TO_DEVICE;
        }
        return target == null ? CopyKind.DEVICE_TO_HOST : CopyKind.DEVICE_TO_DEVICE;
    }

    /** Counts bytes for the device that they go to, else the one that they come from, else the given one. */
    void count(VendorContext otherwise, long bytes) {
        VendorContext device = target != null ? target : source != null ? source : otherwise;
        device.counters().copied(kind(), bytes);
    }

    boolean crossesDevices() {
        return source != null && target != null && source != target;
    }

    /** Whether a device's driver has a call for it. Not every vendor's stream copies within the host. */
    boolean isOpenTo(VendorContext device) {
        if (source == null || target == null || source == target) {
            return device.isHost() || kind() != CopyKind.HOST_TO_HOST;
        }
        DriverLink link = device.link();
        return source.link() == link && target.link() == link && link.has(PeerCopies.class);
    }

    Operation operation(CopyShape shape, BooleanSupplier mayBatch) {
        return crossesDevices() ? betweenDevices(List.of(shape)) : DeviceCalls.copy(kind(), shape, mayBatch);
    }

    Operation operation(List<CopyShape> ranges, BooleanSupplier mayBatch) {
        return crossesDevices() ? betweenDevices(ranges) : DeviceCalls.copy(kind(), ranges, mayBatch);
    }

    private Operation betweenDevices(List<CopyShape> shapes) {
        return DeviceCalls.copyBetween(Objects.requireNonNull(source), Objects.requireNonNull(target), shapes);
    }
}
