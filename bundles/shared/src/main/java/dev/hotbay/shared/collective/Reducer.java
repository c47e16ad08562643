package dev.hotbay.shared.collective;

import dev.hotbay.collective.ReduceOp;
import dev.hotbay.ffm.NativeMemory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Folds one input from each rank into a result, always in rank order, so that any rank gets the same bits. It works in
 * blocks that stay in the first-level cache. One thread at a time may use it.
 */
public final class Reducer {
    private static final int BLOCK_ELEMENTS = 1024;
    private static final int BLOCK_BYTES = BLOCK_ELEMENTS * Long.BYTES;

    private final ReduceKernels kernels;
    private final long[] inputs;
    private final MemorySegment blocks = Arena.ofAuto().allocate(2L * BLOCK_BYTES, 64);

    /** A reducer of so many inputs. */
    public Reducer(ReduceKernels kernels, int ranks) {
        this.kernels = kernels;
        this.inputs = new long[ranks];
    }

    /** Says where a rank's input to the next reduction is. */
    public void input(int rank, long address) {
        inputs[rank] = address;
    }

    /** Reduces so many bytes of every input into the target, which may be one of them. */
    public void reduce(ElementType element, ReduceOp op, long target, int bytes) {
        int shift = Integer.numberOfTrailingZeros(element.bytes());
        if (element == ElementType.BOOL) {
            reduce(ElementType.UINT8, element.numeric(op), target, bytes);
        } else if (inputs.length == 2 && op != ReduceOp.AVG && !element.isHalf()) {
            kernels.combine(element, op, inputs[0], inputs[1], target, bytes >> shift);
        } else if (inputs.length == 1) {
            MemorySegment.copy(NativeMemory.ALL, inputs[0], NativeMemory.ALL, target, bytes);
        } else {
            for (int at = 0; at < bytes; at += BLOCK_ELEMENTS << shift) {
                reduceBlock(element, op, at, target + at, Math.min(BLOCK_ELEMENTS, (bytes - at) >> shift));
            }
        }
    }

    private void reduceBlock(ElementType element, ReduceOp op, int at, long target, int count) {
        if (element.isHalf()) {
            foldHalves(element, op, at, target, count);
        } else if (op != ReduceOp.AVG) {
            fold(element, op, at, target, count);
        } else if (element.isFloat()) {
            fold(element, op, at, blocks.address(), count);
            kernels.divide(element, blocks.address(), inputs.length, target, count);
        } else {
            for (int offset = 0; offset < count * element.bytes(); offset += element.bytes()) {
                ReduceKernels.storeInteger(element, target + offset, mean(element, at + offset));
            }
        }
    }

    private void fold(ElementType element, ReduceOp op, int at, long target, int count) {
        long soFar = inputs[0] + at;
        for (int rank = 1; rank < inputs.length; rank++) {
            // The target may be a later rank's input, so only the last step writes it.
            long result = rank == inputs.length - 1 ? target : blocks.address();
            kernels.combine(element, op, soFar, inputs[rank] + at, result, count);
            soFar = result;
        }
    }

    private void foldHalves(ElementType element, ReduceOp op, int at, long target, int count) {
        long soFar = blocks.address();
        long next = soFar + BLOCK_BYTES;
        kernels.widen(element, inputs[0] + at, soFar, count);
        for (int rank = 1; rank < inputs.length; rank++) {
            kernels.widen(element, inputs[rank] + at, next, count);
            kernels.combine(ElementType.FLOAT32, op, soFar, next, soFar, count);
        }
        if (op == ReduceOp.AVG) {
            kernels.divide(ElementType.FLOAT32, soFar, inputs.length, soFar, count);
        }
        kernels.narrow(element, soFar, target, count);
    }

    /** The exact mean, truncated toward zero. The sum has up to 96 bits, so it is divided in two halves. */
    private long mean(ElementType element, int at) {
        long high = 0;
        long low = 0;
        for (long input : inputs) {
            long value = ReduceKernels.loadInteger(element, input + at);
            high += element.isUnsigned() ? value >>> 32 : value >> 32;
            low += value & 0xFFFF_FFFFL;
        }
        long ranks = inputs.length;
        if (element.bytes() < Long.BYTES) {
            return ((high << 32) + low) / ranks;
        }
        long rest = (Math.floorMod(high, ranks) << 32) + low;
        long floor = (Math.floorDiv(high, ranks) << 32) + rest / ranks;
        return floor < 0 && !element.isUnsigned() && rest % ranks != 0 ? floor + 1 : floor;
    }
}
