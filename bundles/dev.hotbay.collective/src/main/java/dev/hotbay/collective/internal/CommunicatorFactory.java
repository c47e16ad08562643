package dev.hotbay.collective.internal;

import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.internal.bootstrap.Split;
import org.jspecify.annotations.Nullable;

/** Makes the communicator of a group, which the bundle then looks after like any other. */
@FunctionalInterface
interface CommunicatorFactory {
    /** Takes this rank's part in a split; returns null if it stays out. */
    @Nullable
    Communicator split(Split.Parent parent, int color, int key);
}
