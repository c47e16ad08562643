package dev.hotbay.model.internal.session;

import dev.hotbay.core.Scope;
import dev.hotbay.device.Device;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;

/**
 * Where a session computes and allocates. All three devices are seen from the model's scope.
 *
 * @param model the model's device, where new outputs go
 * @param compute that device if the engine binds it, else the host
 * @param unlimited the bundle's own scope, which lends an accelerator's memory past the quota
 */
public record Placement(Device model, Device compute, Device host, Scope unlimited) {
    /** Whether the engine can use a tensor where it is. */
    boolean reaches(Tensor tensor) {
        boolean there = compute.isHost()
                ? tensor.kind().isHostAccessible()
                : tensor.kind() == MemoryKind.DEVICE && tensor.device().equals(compute);
        int alignment = Math.clamp(Integer.lowestOneBit(tensor.dataType().elementBits()) / 8, 1, Long.BYTES);
        return there && tensor.isContiguous() && (tensor.address() & (alignment - 1)) == 0;
    }

    MemoryKind computeKind() {
        return compute.isHost() ? MemoryKind.HOST : MemoryKind.DEVICE;
    }
}
