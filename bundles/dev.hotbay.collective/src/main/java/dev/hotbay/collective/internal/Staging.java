package dev.hotbay.collective.internal;

import dev.hotbay.collective.spi.Operation;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.ffm.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * Host copies of device tensors, for the length of a call. Tensors are staged whole, so that the transport sees the
 * application's own counts, and ranks with and without a device can be mixed.
 */
final class Staging {
    /** A larger tensor goes through ordinary memory, since it would crowd everything else out of the pinned pool. */
    private static final long MOST_PINNED_BYTES = 128L << 20;

    private final Device device;
    private final List<Runnable> uploads = new ArrayList<>();
    private final List<Runnable> releases = new ArrayList<>();

    Staging(Device device) {
        this.device = device;
    }

    /** Copies the input to the host, and gives the same call on host memory. */
    CheckedCall download(Request request) {
        Tensor send = request.send();
        Tensor receive = request.receive();
        MemorySegment input = send == null ? MemorySegment.NULL : hostMemory(send.byteSize());
        MemorySegment result = input;
        if (send != null) {
            send.read(input);
        }
        if (receive != null) {
            boolean inPlace =
                    request.call().send() == request.call().receive() && input.byteSize() == receive.byteSize();
            MemorySegment target = inPlace ? input : hostMemory(receive.byteSize());
            uploads.add(() -> receive.write(target));
            result = target;
        }
        if (request.call().operation() == Operation.BROADCAST) {
            return request.call().at(result.address(), result.address());
        }
        return request.call().at(input.address(), receive == null ? 0 : result.address());
    }

    /** Copies the results to the device. */
    void upload() {
        uploads.forEach(Runnable::run);
    }

    void close() {
        releases.forEach(Runnable::run);
    }

    @SuppressWarnings("MustBeClosedChecker") // The arena is closed with the other releases.
    private MemorySegment hostMemory(long bytes) {
        if (bytes > MOST_PINNED_BYTES) {
            Arena arena = Arena.ofShared();
            releases.add(arena::close);
            return arena.allocate(bytes, 64);
        }
        // A bare lease, unlike a buffer, is not reclaimed if the memory has to be held for good.
        try (Buffer pinned = device.allocatePinned(bytes)) {
            releases.add(pinned.lease()::close);
            return NativeMemory.ALL.asSlice(pinned.address(), bytes);
        }
    }
}
