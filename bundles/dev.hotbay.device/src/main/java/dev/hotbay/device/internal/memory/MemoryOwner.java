package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.internal.scope.OwnerScope;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A device in a scope: what a handle needs from the rooms above. */
public interface MemoryOwner {
    Device asDevice();

    OwnerScope scope();

    MemoryOwner in(Scope other);

    DeviceMemory memory();

    BlockingCopies copies();

    /** For each stream of any device with unfinished work on an allocation, the last such work. */
    List<Completion> workOn(Allocation allocation);

    /** Null for a stream that other threads cannot reach. It throws for another device's. */
    @Nullable
    ConsumerStream asConsumer(DeviceStream stream);
}
