package dev.hotbay.collective;

import dev.hotbay.device.Device;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The service that forms communicators.
 *
 * <p>The <em>world</em> is the ranks that one launcher started: {@code hotbay run}, torchrun, mpirun or Slurm. A
 * process with no launcher is a world of one.
 */
@ProviderType
public interface Collectives {
    /** {@return this process's rank in the world, from 0} */
    int rank();

    /** {@return the number of ranks in the world} */
    int size();

    /**
     * {@return this process's number among the world's ranks on this machine, for
     * {@link dev.hotbay.device.Devices#preferred(int)}}
     */
    int localRank();

    /**
     * Forms a new communicator over the whole world. Short for {@code open(device, Membership.world())}.
     *
     * @param device where this rank's tensors are
     * @return the communicator, which the caller closes
     */
    default Communicator world(Device device) {
        return open(device, Membership.world());
    }

    /**
     * Forms a new communicator, and waits until all its ranks have made the same call. It belongs to the scope of
     * {@code device}, and is closed with that scope at the latest.
     *
     * @param device where this rank's tensors are
     * @param membership who takes part, and as which rank
     * @return the communicator, which the caller closes
     * @throws CollectiveException if no transport can join these ranks
     */
    Communicator open(Device device, Membership membership);

    /**
     * Makes the id of one new communicator. Rank 0 calls this, and the application carries the bytes to the other
     * ranks, for {@link Membership#byId}. The id reaches other machines if the device has a vendor's transport.
     *
     * @param device where rank 0's tensors are
     * @return bytes that are good for one communicator
     */
    byte[] newId(Device device);
}
