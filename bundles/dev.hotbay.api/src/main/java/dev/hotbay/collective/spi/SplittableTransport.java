package dev.hotbay.collective.spi;

import java.time.Duration;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * An optional ability of a transport whose reach is {@link CollectiveProvider.Reach#MPI_WORLD}, which cannot connect
 * just any ranks. Other providers need none: Hotbay connects a sub-group as it does any communicator.
 *
 * @since 1.1
 */
@ConsumerType
public interface SplittableTransport extends HostTransport {
    /**
     * Connects the ranks of each color among themselves. All ranks make this call.
     *
     * @param color this rank's group, 0 or more
     * @param rank its number in that group; the numbers run from 0 without gaps
     * @param timeout how long to wait for the other ranks
     * @return a transport that is independent of this one
     */
    SplittableTransport split(int color, int rank, Duration timeout);
}
