package dev.hotbay.storage;

import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import java.nio.file.Path;
import org.osgi.annotation.versioning.ProviderType;

/** The service that opens files for transfers to and from any device, the host included. */
@ProviderType
public interface Storage {
    /**
     * Opens a file.
     *
     * @param path on the default file system
     * @param mode what will be done with it
     * @param scope closes the file if nothing else has; usually {@code device.scope()}
     * @return the open file
     * @throws StorageException if it cannot be opened, or is a folder or a pipe
     */
    StorageFile open(Path path, Mode mode, Scope scope);

    /**
     * Registers a long-lived buffer with its device's direct provider, which speeds up transfers to any part of it.
     * Transfers work without this, and where there is no provider it only holds the buffer.
     *
     * @param buffer in its device's own memory
     * @return a hold on the buffer that deregisters it when closed, which its scope does if nothing else has
     * @throws IllegalArgumentException if the buffer is pinned, or is host memory of an accelerator
     * @throws StorageException if the vendor refuses
     */
    Lease register(Buffer buffer);

    /**
     * Registers a stream with its device's direct provider, which speeds up transfers on it. Transfers work without
     * this, and where there is no provider it only holds the stream.
     *
     * @param stream the stream
     * @return a hold on the stream that deregisters it when closed, which its scope does if nothing else has
     * @throws StorageException if the vendor refuses
     */
    Lease register(DeviceStream stream);

    /** What a file is opened for. */
    enum Mode {
        /** Reading a file that exists. */
        READ,

        /** Reading and writing in place. A missing file is created, and an existing one keeps its contents. */
        WRITE,

        /**
         * Writing a new, empty file that takes the path's place at {@link StorageFile#commit()}. Until then, and if it
         * is closed or the process dies first, whatever is at the path stays as it was.
         */
        REPLACE
    }
}
