package dev.hotbay.device.internal.transfer;

/** One loop of a strided copy: so many steps, each of so many bytes at either end. */
record Axis(long size, long sourceStride, long targetStride) {
    Axis swapped() {
        return new Axis(size, targetStride, sourceStride);
    }
}
