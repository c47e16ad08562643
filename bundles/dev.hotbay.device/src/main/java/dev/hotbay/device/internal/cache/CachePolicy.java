package dev.hotbay.device.internal.cache;

import dev.hotbay.device.spi.Owned;
import java.time.Duration;
import java.util.function.LongFunction;

/**
 * How a cache behaves.
 *
 * @param source allocates a segment from the driver
 * @param maxBytes the cap on all segments together
 * @param maxIdleBytes the cap on idle segments
 * @param maxWait how long a request that cannot be met waits for blocks in flight
 */
public record CachePolicy(LongFunction<Owned> source, long maxBytes, long maxIdleBytes, Duration maxWait) {
    /** Keeps nothing, and refuses nothing more. */
    public CachePolicy withoutCaching() {
        return new CachePolicy(source, maxBytes, 0, maxWait);
    }
}
