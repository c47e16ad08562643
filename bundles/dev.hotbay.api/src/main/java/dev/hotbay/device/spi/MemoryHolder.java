package dev.hotbay.device.spi;

import dev.hotbay.core.Leasable;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * Something that stands for memory, as a model's weights do. Queued work that holds it is ordered, and found by
 * {@link dev.hotbay.device.Memory#queuedWork()}, as if it had named that memory.
 *
 * @since 1.1
 */
@ConsumerType
public interface MemoryHolder extends Leasable {
    /** {@return what work holds in its place: the memory, or its {@link dev.hotbay.device.Memory#forReading()}} */
    Leasable heldMemory();
}
