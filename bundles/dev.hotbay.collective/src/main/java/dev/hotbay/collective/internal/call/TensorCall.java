package dev.hotbay.collective.internal.call;

import dev.hotbay.device.Tensor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A checked call, with the tensors that this rank reads and writes in it. */
public record TensorCall(
        CheckedCall call, @Nullable Tensor send, @Nullable Tensor receive) {
    /** Whether it handles an isolated scope's bytes, which must not stay behind in scratch memory. */
    public boolean isIsolated() {
        return Stream.of(send, receive).anyMatch(tensor -> tensor != null && tensor.isIsolated());
    }
}
