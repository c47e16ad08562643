package dev.hotbay.driver.ascend.internal;

import dev.hotbay.core.HotbayException;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.shared.driver.ContextCalls;
import dev.hotbay.shared.driver.ContextGuard;

/** Copies and fills on one stream. */
record AclCopies(AclRuntime acl, ContextCalls calls, long context, long stream) {
    /** The most that one {@code aclrtMemsetAsync} is given. */
    private static final long SEED_BYTES = 16 << 10;

    // The runtime's limits on a two-dimensional copy, which its headers do not name.
    private static final long MAX_WIDTH = 5_000_000;
    private static final long MAX_ROWS = 5 << 20;

    void copy(CopyKind kind, long source, long target, long bytes) {
        long[] arguments = {target, bytes, source, bytes, direction(kind), stream};
        if (kind == CopyKind.DEVICE_TO_DEVICE) {
            calls.queue(context, stream, Acl.MEMCPY_ASYNC, arguments);
        } else {
            // With pageable memory it becomes a blocking copy, which another library's global capture forbids.
            calls.relaxed(context, Acl.MEMCPY_ASYNC, arguments);
        }
        calls.finishWithoutStreams(context);
    }

    /**
     * {@code aclrtMemsetAsync} fills up to 64 MiB of pinned host memory, uploads it, and frees it only when it reclaims
     * the task, which no poll does. So it is given a small seed, which copies on the device then double.
     */
    void fill(long target, byte value, long bytes) {
        long seed = Math.min(bytes, SEED_BYTES);
        calls.queue(context, stream, Acl.MEMSET_ASYNC, target, seed, Byte.toUnsignedInt(value), seed, stream);
        if (seed < bytes) {
            spread(target, seed, bytes);
        }
        calls.finishWithoutStreams(context);
    }

    boolean copyRows(
            CopyKind kind, long source, long sourcePitch, long target, long targetPitch, long width, long rows) {
        if (kind == CopyKind.HOST_TO_HOST || width > MAX_WIDTH || rows > MAX_ROWS) {
            return false;
        }
        int code = calls.tryQueue(
                context,
                stream,
                Acl.MEMCPY_2D_ASYNC,
                target,
                targetPitch,
                source,
                sourcePitch,
                width,
                rows,
                direction(kind),
                stream);
        // CANN 8.5 takes a copy within a device for a wrong argument.
        return !(kind == CopyKind.DEVICE_TO_DEVICE && code == AclErrors.ACL_ERROR_INVALID_PARAM)
                && acl.checkOr(Acl.MEMCPY_2D_ASYNC, code, AclErrors.ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    }

    private void spread(long target, long seed, long bytes) {
        try (ContextGuard _ = acl.enter(context)) {
            for (long done = seed; done < bytes; done *= 2) {
                long more = Math.min(done, bytes - done);
                acl.call(Acl.MEMCPY_ASYNC, target + done, more, target, more, Acl.ACL_MEMCPY_DEVICE_TO_DEVICE, stream);
            }
        } catch (HotbayException failure) {
            // The caller will let go of the memory, which the part that was queued is still writing.
            calls.tryRelaxed(context, Acl.SYNCHRONIZE_STREAM, stream);
            throw failure;
        }
    }

    private static int direction(CopyKind kind) {
        return switch (kind) {
            case HOST_TO_HOST -> Acl.ACL_MEMCPY_HOST_TO_HOST;
            case HOST_TO_DEVICE -> Acl.ACL_MEMCPY_HOST_TO_DEVICE;
            case DEVICE_TO_HOST -> Acl.ACL_MEMCPY_DEVICE_TO_HOST;
            case DEVICE_TO_DEVICE -> Acl.ACL_MEMCPY_DEVICE_TO_DEVICE;
        };
    }
}
