package dev.hotbay.model.internal.session;

import dev.hotbay.core.Scope;
import dev.hotbay.device.Tensor;
import dev.hotbay.model.spi.Allocator;
import dev.hotbay.model.spi.Block;
import java.util.BitSet;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * One block from which a run's small temporaries are cut, since a buffer for each costs a small model a twentieth of
 * its time. It is sized by an earlier run with inputs of the same sizes, and released with this one.
 */
final class Slab implements AutoCloseable {
    private static final long LARGEST_PIECE = 16 << 10;
    private static final long LARGEST_SLAB = 256 << 10;

    private final long inputs;
    private final @Nullable Plan plan;
    private final @Nullable Block block;

    // Guarded by this.
    private long next;
    private long end;
    private long wanted;

    /** The run and its open pieces. A lease for each would be half of what a piece costs. */
    private int holders = 1;

    /**
     * Allocates what the plan says, if that is for these inputs.
     *
     * @param inputs a hash of their sizes
     */
    Slab(long inputs, @Nullable Plan earlier, Scope scope, Allocator allocator) {
        this.inputs = inputs;
        plan = earlier != null && earlier.inputs == inputs ? earlier : null;
        block = plan != null && plan.bytes > 0 && isRoomy(scope) ? allocator.allocateHost(plan.bytes) : null;
        if (block != null && plan != null) {
            next = block.address();
            end = next + plan.bytes;
        }
    }

    /** Null for what needs a block of its own, as anything of an output's size does. */
    synchronized @Nullable Block cut(long bytes) {
        if (bytes > LARGEST_PIECE) {
            return null;
        }
        long length = Math.ceilDiv(Math.max(1, bytes), SessionMemory.ALIGNMENT) * SessionMemory.ALIGNMENT;
        wanted += length;
        if (plan == null || length > end - next || plan.hasOutputOf(length)) {
            return null;
        }
        next += length;
        holders++;
        return new Piece(next - length, this);
    }

    /** The plan for the next run, given the outputs that this one allocated. */
    synchronized Plan learn(@Nullable Tensor[] outputs) {
        if (plan != null) {
            return plan;
        }
        BitSet sizes = new BitSet();
        for (Tensor output : outputs) {
            if (output != null && output.byteSize() <= LARGEST_PIECE) {
                sizes.set((int) Math.ceilDiv(output.byteSize(), SessionMemory.ALIGNMENT));
            }
        }
        return new Plan(inputs, Math.min(wanted, LARGEST_SLAB), sizes);
    }

    /** Called once for the run, and once for each piece. */
    @Override
    public void close() {
        if (letGo() && block != null) {
            block.close();
        }
    }

    private synchronized boolean letGo() {
        boolean last = --holders == 0;
        if (last) {
            end = next;
        }
        return last;
    }

    /** Near the quota every byte counts, and a slab reuses none. */
    private static boolean isRoomy(Scope scope) {
        OptionalLong quota = scope.quota();
        return quota.isEmpty() || quota.getAsLong() - scope.usedBytes() > 4 * LARGEST_SLAB;
    }

    /** It has the lengths of the small outputs, in units of the alignment. */
    record Plan(long inputs, long bytes, BitSet outputs) {
        boolean hasOutputOf(long length) {
            return outputs.get((int) (length / SessionMemory.ALIGNMENT));
        }
    }

    private static final class Piece implements Block {
        private final long address;
        private @Nullable Slab slab;

        Piece(long address, Slab slab) {
            this.address = address;
            this.slab = slab;
        }

        @Override
        public long address() {
            return address;
        }

        @Override
        public void close() {
            Slab whole = slab;
            slab = null;
            if (whole != null) {
                whole.close();
            }
        }
    }
}
