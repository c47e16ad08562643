package dev.hotbay.device;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * A cache's figures, under the names that PyTorch's host allocator uses.
 *
 * <ul>
 *   <li>{@code allocations} and {@code allocated_bytes}: segments held from the driver, idle ones included;
 *       {@code active_requests} and {@code active_bytes}: blocks in use; {@code requested_bytes}: what their users
 *       asked for, before rounding. Each has {@code .current}, {@code .peak}, {@code .allocated} and {@code .freed}.
 *   <li>{@code num_host_alloc} and {@code num_host_free}: calls to the driver.
 *   <li>{@code host_alloc_time} and {@code host_free_time}: microseconds in those calls, each with {@code .total},
 *       {@code .max}, {@code .min}, {@code .count} and {@code .avg}.
 * </ul>
 *
 * <p>A device's own cache has {@code device} in place of {@code host}.
 *
 * @param values every figure, sorted by name
 */
public record CacheStats(Map<String, Long> values) {
    /** Copies the figures. */
    public CacheStats {
        values = Collections.unmodifiableMap(new TreeMap<>(values));
    }

    /**
     * Reads one figure.
     *
     * @param name such as {@code active_bytes.peak}
     * @return its value
     * @throws IllegalArgumentException if there is none of that name
     */
    public long get(String name) {
        Long value = values.get(name);
        if (value == null) {
            throw new IllegalArgumentException("No figure is called " + name + ". There are " + values.keySet());
        }
        return value;
    }
}
