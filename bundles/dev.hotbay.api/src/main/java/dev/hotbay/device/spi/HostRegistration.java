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
}
