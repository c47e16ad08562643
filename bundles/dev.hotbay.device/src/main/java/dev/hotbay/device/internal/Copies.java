package dev.hotbay.device.internal;

import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.PeerCopies;
import org.jspecify.annotations.Nullable;

/** Checks copies and fills, and turns them into driver calls. */
final class Copies {
    private Copies() {}

    static void check(MemoryHandle source, MemoryHandle target) {
        target.checkWritable();
        target.checkSize(source.byteSize);
        if (source.isContiguous()
                && target.isContiguous()
                && shareAddressSpace(source.allocation, target.allocation)
                && Math.abs(source.address - target.address) < source.byteSize) {
            throw new IllegalArgumentException("The source and target of a copy overlap: " + source + ".");
        }
    }

    /** The driver call for a copy on a device, or null if it has none for these two ends. */
    static @Nullable Operation between(DeviceCore on, MemoryHandle source, MemoryHandle target) {
        long from = source.address;
        long to = target.address;
        long bytes = source.byteSize;
        DeviceCore sourceDevice = deviceOf(source.allocation);
        DeviceCore targetDevice = deviceOf(target.allocation);
        if (sourceDevice == null && targetDevice == null && !on.host) {
            return null; // Not every vendor's stream copies within the host.
        }
        if (sourceDevice == null || targetDevice == null || sourceDevice == targetDevice) {
            CopyKind kind = sourceDevice == null
                    ? (targetDevice == null ? CopyKind.HOST_TO_HOST : CopyKind.HOST_TO_DEVICE)
                    : (targetDevice == null ? CopyKind.DEVICE_TO_HOST : CopyKind.DEVICE_TO_DEVICE);
            return copy(kind, from, to, bytes);
        }
        DriverLink link = on.context.link;
        if (sourceDevice.context.link != link || targetDevice.context.link != link || !link.has(PeerCopies.class)) {
            return null;
        }
        return bytes == 0
                ? Operation.NOTHING
                : (revision, context, stream) -> revision.ability(PeerCopies.class)
                        .copyBetween(
                                context,
                                sourceDevice.context.handle(revision),
                                from,
                                targetDevice.context.handle(revision),
                                to,
                                bytes,
                                stream);
    }

    static Work work(Operation copy, MemoryHandle source, MemoryHandle target, Holds holds) {
        return hasPageableEnd(source, target) ? Work.blocking(copy, holds) : Work.of(copy, holds);
    }

    /** A vendor's asynchronous copy is neither asynchronous nor fit for a capture when one end is not pinned. */
    static boolean hasPageableEnd(MemoryHandle source, MemoryHandle target) {
        return source.kind() == MemoryKind.HOST || target.kind() == MemoryKind.HOST;
    }

    static Operation copy(CopyKind kind, long source, long target, long bytes) {
        return bytes == 0
                ? Operation.NOTHING
                : (revision, context, stream) -> revision.driver.copy(context, kind, source, target, bytes, stream);
    }

    static Operation fill(long target, byte value, long bytes) {
        return bytes == 0
                ? Operation.NOTHING
                : (revision, context, stream) -> revision.driver.fill(context, target, value, bytes, stream);
    }

    /** Null for memory on the host. */
    static @Nullable DeviceCore deviceOf(Allocation allocation) {
        return allocation.kind == MemoryKind.DEVICE ? allocation.device : null;
    }

    private static boolean shareAddressSpace(Allocation one, Allocation other) {
        return deviceOf(one) == deviceOf(other);
    }
}
