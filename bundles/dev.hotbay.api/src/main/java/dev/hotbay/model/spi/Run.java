package dev.hotbay.model.spi;

import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The operands of one run, numbered as in {@link Session#inputs()} and {@link Session#outputs()}, and the allocator for
 * what it needs. Passing the quota here fails this run alone.
 */
@ProviderType
public interface Run extends Allocator {
    /**
     * Gives an input.
     *
     * @param index its number
     * @return what to read, and never to write
     */
    Operand input(int index);

    /**
     * Gives the caller's own tensor for an output. The run must fail if the output has another shape.
     *
     * @param index its number
     * @return where to write it; null if the engine is to allocate it, and then call {@link #setOutput}
     */
    @Nullable
    Operand output(int index);

    /**
     * Hands over an output that the engine allocated, on the thread of the run and outside any upcall. If it lies in a
     * block that this run allocated, Hotbay takes a hold of its own on that, with no copy. Anything else, such as a
     * weight or an input that the model passes through, it copies, as it may a small output of a size that it did not
     * expect. Either way the engine releases its value, and closes the block, as it would any other: it may do so as soon
     * as this returns or throws.
     *
     * @param index its number
     * @param value where it is
     * @param block the open block in which it lies; null if the engine knows of none
     */
    void setOutput(int index, Operand value, @Nullable Block block);
}
