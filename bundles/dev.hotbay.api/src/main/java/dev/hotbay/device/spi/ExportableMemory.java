package dev.hotbay.device.spi;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * The ability to make device memory that other processes can map through a POSIX file descriptor. The memory lasts while
 * any process has a mapping or a descriptor of it, and no holder of a descriptor can make it shorter.
 *
 * @since 1.1
 */
@ConsumerType
public interface ExportableMemory {
    /**
     * Makes new memory, and maps it for reading and writing.
     *
     * @param context the device
     * @param bytes its least length, which the driver rounds up as it needs
     * @return its mapping
     * @throws dev.hotbay.core.UnavailableException if this device cannot do it after all, saying why
     */
    Mapping createExportable(long context, long bytes);

    /**
     * Maps memory for reading alone. It may have been made in this process.
     *
     * @param context the device that the memory is on
     * @param descriptor a copy of a mapping's descriptor, which stays the caller's to close
     * @param bytes that mapping's length; the driver must refuse one that is longer than the memory
     * @return another mapping, which outlives all the others
     */
    Mapping importReadOnly(long context, int descriptor, long bytes);

    /**
     * Exportable memory in this process.
     *
     * @param memory its address, aligned to at least 256 bytes; the release also closes the descriptor
     * @param bytes its length
     * @param descriptor what another process needs to import it
     */
    record Mapping(Owned memory, long bytes, int descriptor) {}
}
