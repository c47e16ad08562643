package dev.hotbay.device.internal.cache;

import dev.hotbay.device.spi.Owned;
import java.time.Duration;
import java.util.function.LongFunction;

/**
 * How a cache behaves.
 *
 * @param source allocates a block from the driver
 * @param maxBytes the cap on all blocks together
 * @param maxIdleBytes the cap on idle blocks
 * @param maxWait how long a request that cannot be met waits for blocks in flight
 */
public record CachePolicy(LongFunction<Owned> source, long maxBytes, long maxIdleBytes, Duration maxWait) {
    /** Keeps nothing, and refuses nothing. */
    public CachePolicy withoutCaching() {
        return new CachePolicy(source, maxBytes, 0, maxWait);
    }
}
