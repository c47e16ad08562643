package dev.hotbay.python.internal.exchange;

import dev.hotbay.core.Completion;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.dlpack.DlDevice;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The array API's {@code stream} argument: how a consumer wants to be ordered after the producer's work. */
sealed interface StreamOrder {
    long NO_SYNCHRONIZATION = -1;
    long CUDA_LEGACY_STREAM = 1;
    long CUDA_PER_THREAD_STREAM = 2;
    long ROCM_DEFAULT_STREAM = 0;

    /** Orders the consumer after the work. It may block, and touches no Python object. */
    void after(List<Completion> work, Device device);

    /** Reads the argument, where null is {@code None}. */
    static StreamOrder of(DlDevice device, @Nullable Long stream) {
        if (stream != null && stream == NO_SYNCHRONIZATION) {
            return Host.DOES_NOT_WAIT;
        }
        if (stream != null && stream < 0) {
            throw new IllegalArgumentException(stream + " is not a stream.");
        }
        return switch (device.type()) {
            case DlDevice.CUDA, DlDevice.CUDA_MANAGED -> cuda(stream == null ? CUDA_LEGACY_STREAM : stream);
            case DlDevice.ROCM -> rocm(stream == null ? ROCM_DEFAULT_STREAM : stream);
            case DlDevice.CPU -> {
                if (stream != null) {
                    throw new IllegalArgumentException("A tensor on the CPU takes stream=None, not " + stream + ".");
                }
                yield Host.WAITS;
            }
            // The standard gives the numbers of other devices no meaning, and waiting here suits any stream.
            default -> Host.WAITS;
        };
    }

    private static StreamOrder cuda(long stream) {
        if (stream == 0) {
            throw new IllegalArgumentException(
                    "stream=0 is ambiguous on CUDA. Pass 1 for the legacy default stream, or 2 for the per-thread one.");
        }
        // That number means another stream on each thread, and Hotbay may queue the wait from one of its own.
        return stream == CUDA_PER_THREAD_STREAM ? Host.WAITS : new Queued(stream);
    }

    private static StreamOrder rocm(long stream) {
        if (stream == 1 || stream == 2) {
            throw new IllegalArgumentException(
                    "stream=" + stream + " is not supported on ROCm. Pass 0 for the default stream.");
        }
        return new Queued(stream);
    }

    /** No stream takes part. */
    enum Host implements StreamOrder {
        WAITS,
        DOES_NOT_WAIT;

        @Override
        public void after(List<Completion> work, Device device) {
            if (this == WAITS) {
                work.forEach(Completion::await);
            }
        }
    }

    /** The consumer's stream waits, and the host goes on. */
    record Queued(long handle) implements StreamOrder {
        @Override
        public void after(List<Completion> work, Device device) {
            try (DeviceStream stream = device.wrapStreamUnchecked(handle)) {
                work.forEach(stream::waitFor);
                // Returns once the vendor has the waits, which must come before whatever the consumer queues next.
                var _ = stream.handle();
            }
        }
    }
}
