package dev.hotbay.collective.spi;

import dev.hotbay.collective.CollectiveException;
import java.util.Map;

/**
 * All the state of one rank's connection, in a form that another revision of its provider can take over.
 *
 * <p>It is no snapshot. The old transport may still be inside a call, waiting for another rank, when the new one is made
 * and even when that is aborted. So whatever changes is in a mutable cell, such as an {@code AtomicInteger}, which both
 * share, and neither owns anything else.
 *
 * @param format names the entries' meaning and the protocol between the ranks, {@link Transport#supports} included, as
 *     ranks upgrade at different moments
 * @param state objects of the JDK's and of Hotbay's API; one of the provider's own classes would keep its bundle loaded
 * @since 1.1
 */
public record TransportHandle(String format, Map<String, Object> state) {
    /** Copies the map, but not its values. */
    public TransportHandle {
        state = Map.copyOf(state);
    }

    /**
     * Checks that the caller can read this handle.
     *
     * @param readable the format that the caller reads
     * @return this handle
     * @throws CollectiveException if it has another format
     */
    public TransportHandle requireFormat(String readable) {
        if (!format.equals(readable)) {
            throw new CollectiveException("It reads handles of the format " + readable + ", not " + format + ".");
        }
        return this;
    }

    /**
     * Reads an entry.
     *
     * @param <T> its type, which the format fixes
     * @param name its name
     * @return its value
     * @throws IllegalArgumentException if there is none
     */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // A class could not name a generic cell's type.
    public <T> T get(String name) {
        Object value = state.get(name);
        if (value == null) {
            throw new IllegalArgumentException("A handle of the format " + format + " has no entry " + name + ".");
        }
        return (T) value;
    }
}
