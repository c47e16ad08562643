package dev.hotbay.device.internal.kernel;

import dev.hotbay.device.LaunchShape;
import dev.hotbay.device.LaunchShape.Extent;
import dev.hotbay.device.spi.Kernels.Description;

/** Compares a launch's shape with its kernel's limits. */
final class LaunchLimits {
    private LaunchLimits() {}

    static void check(KernelHandle kernel, LaunchShape shape) {
        Description limits = kernel.description();
        LaunchShape largest = limits.largest();
        Extent grid = shape.grid();
        Extent block = shape.block();
        // Dividing, as a product could overflow.
        if (!fits(block, largest.block()) || block.x() > limits.maxThreadsPerBlock() / block.y() / block.z()) {
            throw kernel.refusal("a block of " + block + " threads is too large. Give it at most "
                    + limits.maxThreadsPerBlock() + " in all, and " + largest.block() + " along the axes.");
        }
        long threads = limits.maxThreadsPerAxis();
        Extent most = new Extent(
                Math.min(largest.grid().x(), threads / block.x()),
                Math.min(largest.grid().y(), threads / block.y()),
                Math.min(largest.grid().z(), threads / block.z()));
        if (!fits(grid, most)) {
            throw kernel.refusal("a grid of " + grid + " blocks is too large. Give it at most " + most
                    + ", and let each thread do more.");
        }
        if (grid.x() > limits.maxBlocks() / grid.y() / grid.z()) {
            throw kernel.refusal("a grid of " + grid + " blocks is too large. Give it at most " + limits.maxBlocks()
                    + " in all, and let each thread do more.");
        }
        if (shape.sharedBytes() > largest.sharedBytes()) {
            throw kernel.refusal(shape.sharedBytes() + " bytes of shared memory are too many. Give a block at most "
                    + largest.sharedBytes() + ".");
        }
        if (shape.sharedBytes() == 0 && limits.needsSharedMemory()) {
            throw kernel.refusal("it takes shared memory. Give its size with LaunchShape.withSharedBytes.");
        }
    }

    private static boolean fits(Extent extent, Extent limit) {
        return extent.x() <= limit.x() && extent.y() <= limit.y() && extent.z() <= limit.z();
    }
}
