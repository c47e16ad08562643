package dev.hotbay.core;

import java.util.Map;

/**
 * One figure at one moment.
 *
 * @param name lower-case words joined by dots, such as {@code hotbay.storage.bytes}
 * @param tags what tells it from others of that name, such as the device and the route
 * @param isCounter whether it only grows while its bundle runs; otherwise it is a level, such as a queue's depth
 * @param value the figure
 * @since 1.1
 */
public record Metric(String name, Map<String, String> tags, boolean isCounter, long value) {
    /** Copies the tags. */
    public Metric {
        tags = Map.copyOf(tags);
    }
}
