package dev.hotbay.storage;

import dev.hotbay.core.Completion;
import org.osgi.annotation.versioning.ProviderType;

/** A transfer between a file and memory. It succeeds only when every byte has been moved. */
@ProviderType
public interface Submission extends Completion {
    /** {@return the bytes moved so far} */
    long bytesDone();

    /** {@return the way that the bytes went, which is final once the transfer is done} */
    Route route();

    /**
     * Asks it to stop, and returns at once. It begins no further chunk, and fails with a
     * {@link java.util.concurrent.CancellationException}: on a stream in its turn, and like any failure there. Until it
     * is done it may still move bytes, and one that has none left to begin succeeds.
     *
     * @since 1.1
     */
    void cancel();
}
