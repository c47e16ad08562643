package dev.hotbay.device.spi;

import java.util.OptionalInt;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * The ability to say which device an address belongs to, for a peer whose tensors do not name theirs.
 *
 * @since 1.1
 */
@ConsumerType
public interface PointerQueries {
    /**
     * Looks an address up. It is given no context and opens none, as that would take memory on some other device.
     *
     * @param address any number
     * @return the ordinal of the device; empty for host memory, pinned or not, and for an unknown address
     */
    OptionalInt deviceOf(long address);
}
