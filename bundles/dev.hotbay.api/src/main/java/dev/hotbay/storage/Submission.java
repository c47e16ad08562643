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
}
