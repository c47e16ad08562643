package dev.hotbay.device.spi;

import dev.hotbay.dlpack.DlDevice;
import java.util.Map;

/**
 * What a driver knows about a device.
 *
 * @param name its product name
 * @param totalMemory the size of its memory, in bytes
 * @param memory how DLPack names its memory; the type {@link DlDevice#CPU} says that the host can address it
 * @param pinnedMemory how DLPack names its pinned memory
 * @param properties anything else, with {@code uuid} for what tells it from every other device
 */
public record DeviceInfo(
        String name, long totalMemory, DlDevice memory, DlDevice pinnedMemory, Map<String, String> properties) {
    /** Copies the properties. */
    public DeviceInfo {
        properties = Map.copyOf(properties);
    }
}
