package dev.hotbay.collective.spi;

import java.util.List;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * A vendor's transport of device memory, whose calls are queued on a stream. It is never given a call of zero elements
 * (but a barrier), an all-to-all in place, or a transfer with its own rank. Hotbay times the calls and their replays,
 * aborts when one is late, and fails their completions.
 */
@ConsumerType
public interface DeviceTransport extends Transport {
    /**
     * Queues calls as one group. Runs on a platform thread with the device's context current, perhaps in a capture.
     *
     * @param calls one collective, or any number of sends and receives
     * @param stream the vendor's handle of the stream; outside a capture, it stays valid until the next call is queued
     */
    void enqueue(List<? extends Call> calls, long stream);

    /**
     * Throws if the vendor has met an error since it queued the calls. The watchdog polls this from its own thread, also
     * during {@link #enqueue}, but not after {@link #abort()} or {@link #close()}.
     */
    void check();

    /**
     * {@return whether a reduce may write a result on every rank; if so, the ranks other than the root get scratch memory
     * as {@link Call#receive()}}
     *
     * @since 1.1
     */
    default boolean reducesIntoEveryRank() {
        return false;
    }

    /**
     * {@return how to go on after a rank has died or a call was aborted, as a sentence for error messages}
     *
     * @since 1.1
     */
    default String recovery() {
        return "Close this communicator; the remaining ranks can form a new one.";
    }
}
