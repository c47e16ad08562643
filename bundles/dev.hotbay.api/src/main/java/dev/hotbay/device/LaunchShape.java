package dev.hotbay.device;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How many threads a kernel's launch has, and how they are grouped. It is immutable.
 * OpenCL calls a block a work-group, a thread a work-item, and shared memory local memory.
 *
 * {@snippet :
 * LaunchShape line = LaunchShape.covering(1_000_000, 256);
 * LaunchShape tiles = LaunchShape.of(1, 1).withGrid(64, 64, 1).withBlock(16, 16, 1).withSharedBytes(1024);
 * }
 *
 * @since 1.1
 */
public final class LaunchShape {
    private final Extent grid;
    private final Extent block;
    private final long sharedBytes;

    /**
     * A count along each of three axes.
     *
     * @param x at least 1
     * @param y at least 1
     * @param z at least 1
     */
    public record Extent(long x, long y, long z) {
        /** Refuses an empty extent. */
        public Extent {
            if (x < 1 || y < 1 || z < 1) {
                throw new IllegalArgumentException("A grid or a block cannot be " + x + " x " + y + " x " + z
                        + ". Give at least 1 along each axis, and skip the launch where there is no work.");
            }
        }

        @Override
        public String toString() {
            return x + " x " + y + " x " + z;
        }
    }

    private LaunchShape(Extent grid, Extent block, long sharedBytes) {
        if (sharedBytes < 0) {
            throw new IllegalArgumentException(
                    "A block cannot have " + sharedBytes + " bytes of shared memory. Give 0 or more.");
        }
        this.grid = Objects.requireNonNull(grid, "grid");
        this.block = Objects.requireNonNull(block, "block");
        this.sharedBytes = sharedBytes;
    }

    /**
     * Makes a shape of up to three dimensions.
     *
     * @param grid the blocks along each axis
     * @param block the threads of one block along each axis
     * @param sharedBytes the dynamic shared memory of each block
     * @return the shape
     */
    public static LaunchShape of(Extent grid, Extent block, long sharedBytes) {
        return new LaunchShape(grid, block, sharedBytes);
    }

    /**
     * Makes a shape of one dimension, without dynamic shared memory.
     *
     * @param blocks the length of the grid
     * @param threadsPerBlock the length of a block
     * @return the shape
     */
    public static LaunchShape of(long blocks, long threadsPerBlock) {
        return new LaunchShape(new Extent(blocks, 1, 1), new Extent(threadsPerBlock, 1, 1), 0);
    }

    /**
     * Makes the smallest shape of one dimension that has a thread for each element. Its last block may reach past them,
     * so the kernel must check its index.
     *
     * @param elements at least 1
     * @param threadsPerBlock the length of a block
     * @return the shape
     */
    public static LaunchShape covering(long elements, long threadsPerBlock) {
        Extent block = new Extent(threadsPerBlock, 1, 1);
        return new LaunchShape(new Extent(Math.ceilDiv(elements, threadsPerBlock), 1, 1), block, 0);
    }

    /**
     * Changes the grid.
     *
     * @param x the blocks along the first axis
     * @param y those along the second
     * @param z those along the third
     * @return the changed shape
     */
    public LaunchShape withGrid(long x, long y, long z) {
        return new LaunchShape(new Extent(x, y, z), block, sharedBytes);
    }

    /**
     * Changes the block.
     *
     * @param x the threads along the first axis
     * @param y those along the second
     * @param z those along the third
     * @return the changed shape
     */
    public LaunchShape withBlock(long x, long y, long z) {
        return new LaunchShape(grid, new Extent(x, y, z), sharedBytes);
    }

    /**
     * Changes the dynamic shared memory: a CUDA or HIP kernel's {@code extern __shared__} array, or each
     * {@code __local} pointer among an OpenCL kernel's parameters.
     *
     * @param bytes its size in each block
     * @return the changed shape
     */
    public LaunchShape withSharedBytes(long bytes) {
        return new LaunchShape(grid, block, bytes);
    }

    /** {@return the blocks along each axis} */
    public Extent grid() {
        return grid;
    }

    /** {@return the threads of one block along each axis} */
    public Extent block() {
        return block;
    }

    /** {@return the dynamic shared memory of each block, in bytes} */
    public long sharedBytes() {
        return sharedBytes;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LaunchShape that
                && grid.equals(that.grid)
                && block.equals(that.block)
                && sharedBytes == that.sharedBytes;
    }

    @Override
    public int hashCode() {
        return Objects.hash(grid, block, sharedBytes);
    }

    @Override
    public String toString() {
        return grid + " blocks of " + block + " threads, with " + sharedBytes + " shared bytes";
    }
}
