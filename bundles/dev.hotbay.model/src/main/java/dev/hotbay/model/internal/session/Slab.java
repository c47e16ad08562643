package dev.hotbay.model.internal.session;

import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Tensor;
import dev.hotbay.model.spi.Allocator;
import dev.hotbay.model.spi.Block;
import java.util.HashSet;
import java.util.Set;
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
    private final @Nullable Lease lease;

    // Guarded by this.
    private long next;
    private long end;
    private long wanted;

    /**
     * Allocates what the plan says, if that is for these inputs.
     *
     * @param inputs a hash of their sizes
     */
    Slab(long inputs, @Nullable Plan earlier, Scope scope, Allocator allocator) {
        this.inputs = inputs;
        plan = earlier != null && earlier.inputs == inputs ? earlier : null;
        // Near the quota every byte counts, and a slab reuses none.
        boolean roomy = scope.quota().orElse(Long.MAX_VALUE) - scope.usedBytes() > 4 * LARGEST_SLAB;
        Block block = plan != null && plan.bytes > 0 && roomy ? allocator.allocateHost(plan.bytes) : null;
        lease = block == null ? null : Lease.of(block::close);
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
        if (lease == null || plan == null || length > end - next || plan.outputs.contains(length)) {
            return null;
        }
        next += length;
        return new Piece(next - length, lease.share());
    }

    /** The plan for the next run, given the outputs that this one allocated. */
    synchronized Plan learn(@Nullable Tensor[] outputs) {
        if (plan != null) {
            return plan;
        }
        Set<Long> sizes = new HashSet<>();
        for (Tensor output : outputs) {
            if (output != null) {
                sizes.add(Math.ceilDiv(output.byteSize(), SessionMemory.ALIGNMENT) * SessionMemory.ALIGNMENT);
            }
        }
        return new Plan(inputs, Math.min(wanted, LARGEST_SLAB), sizes);
    }

    @Override
    public void close() {
        if (lease != null) {
            lease.close();
        }
    }

    record Plan(long inputs, long bytes, Set<Long> outputs) {}

    private record Piece(long address, Lease lease) implements Block {
        @Override
        public void close() {
            lease.close();
        }
    }
}
