package dev.hotbay.collective.internal;

import dev.hotbay.device.Tensor;
import org.jspecify.annotations.Nullable;

/** A checked call, with the tensors that this rank reads and writes in it. */
record Request(
        CheckedCall call, @Nullable Tensor send, @Nullable Tensor receive) {}
