package dev.hotbay.python.internal.exchange;

import dev.hotbay.core.Completion;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.ManagedTensor;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The array API's {@code stream} argument: how a consumer wants to be ordered after the producer's work. */
sealed interface StreamOrder {
    long NO_SYNCHRONIZATION = -1;
    long CUDA_LEGACY_STREAM = 1;
    long CUDA_PER_THREAD_STREAM = 2;
    long ROCM_DEFAULT_STREAM = 0;

    /** Exports a tensor, with the consumer ordered after its queued work. It touches no Python object. */
    ManagedTensor export(Tensor tensor, Abi abi);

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

    /** The stream that {@code None} stands for, on the devices for which the standard names one. */
    static OptionalLong defaultStream(DlDevice device) {
        return switch (device.type()) {
            case DlDevice.CUDA, DlDevice.CUDA_MANAGED -> OptionalLong.of(CUDA_LEGACY_STREAM);
            case DlDevice.ROCM -> OptionalLong.of(ROCM_DEFAULT_STREAM);
            default -> OptionalLong.empty();
        };
    }

    private static StreamOrder cuda(long stream) {
        if (stream == 0) {
            throw new IllegalArgumentException(
                    "stream=0 is ambiguous on CUDA. Pass 1 for the legacy default stream, or 2 for the per-thread one.");
        }
        return stream == CUDA_PER_THREAD_STREAM ? new PerThread() : new Queued(stream);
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
        public ManagedTensor export(Tensor tensor, Abi abi) {
            if (this == WAITS) {
                tensor.queuedWork().forEach(Completion::await);
            }
            return tensor.toDlpack(abi);
        }
    }

    /** The consumer's stream waits, and the host goes on. Hotbay's later use of the tensor waits for that stream. */
    record Queued(long handle) implements StreamOrder {
        @Override
        public ManagedTensor export(Tensor tensor, Abi abi) {
            try {
                return tensor.toDlpackUnchecked(abi, handle);
            } catch (IllegalArgumentException noVendorStreams) {
                return Host.WAITS.export(tensor, abi);
            }
        }
    }

    /**
     * CUDA's 2 means another stream on each thread, so Hotbay's own threads cannot name it later. But each of those is a
     * blocking stream, and so an event on the legacy stream comes after its work.
     */
    record PerThread() implements StreamOrder {
        @Override
        public ManagedTensor export(Tensor tensor, Abi abi) {
            tensor.queuedWork().forEach(Completion::await);
            return new Queued(CUDA_LEGACY_STREAM).export(tensor, abi);
        }
    }
}
