package dev.hotbay.device.spi;

import org.osgi.annotation.versioning.ConsumerType;

/** The ability to page-lock host memory that something else allocated. */
@ConsumerType
public interface HostRegistration {
    /**
     * Page-locks a range.
     *
     * @param context the device
     * @param address its first byte
     * @param bytes its length
     * @return the address; its release unlocks the range
     */
    Owned register(long context, long address, long bytes);

    /**
     * Page-locks a range that the device will only read, and that may be mapped without write access.
     *
     * @param context the device
     * @param address its first byte
     * @param bytes its length
     * @return by default what {@link #register} does
     * @since 1.1
     */
    default Owned registerReadOnly(long context, long address, long bytes) {
        return register(context, address, bytes);
    }
}
