package dev.hotbay.device;

import dev.hotbay.dlpack.DlDevice;
import java.util.List;
import java.util.Optional;
import org.osgi.annotation.versioning.ProviderType;

/** The service that lists devices, as seen from the using bundle's scope. It is there with or without a driver. */
@ProviderType
public interface Devices {
    /** {@return the devices whose driver is running, accelerators first} */
    List<Device> list();

    /**
     * Finds a device by its id.
     *
     * @param id such as {@code cuda:0}
     * @return the device
     * @throws dev.hotbay.core.UnavailableException if there is none, saying why and which there are
     */
    Device get(String id);

    /**
     * Finds the device for a DLPack peer's memory.
     *
     * @param device as the peer names it; pinned memory finds a device of its vendor
     * @return the device, if its driver is running
     */
    Optional<Device> find(DlDevice device);

    /**
     * Asks the drivers whose device memory an address is in, whoever allocated it. Nothing at the address is touched.
     *
     * @param address such as that of a CUDA Array Interface
     * @return the device; empty for host memory, and where the driver cannot tell
     * @since 1.1
     */
    Optional<Device> locate(long address);

    /**
     * Picks the default device.
     *
     * @return the one that the setting {@code preferred} names, else the first accelerator, else {@code host:0}
     * @throws dev.hotbay.core.UnavailableException if there is no device at all
     */
    default Device preferred() {
        return preferred(0);
    }

    /**
     * Picks the default device of one of several ranks on this machine.
     *
     * @param localRank the rank's number among them, from 0
     * @return the one that the setting {@code preferred} names; else the ranks take turns at the devices of the kind
     *     that {@link #preferred()} picks
     * @throws dev.hotbay.core.UnavailableException if there is no device at all
     */
    Device preferred(int localRank);

    /** {@return who holds what in every scope, also on devices whose driver has stopped} */
    List<Holding> holdings();
}
