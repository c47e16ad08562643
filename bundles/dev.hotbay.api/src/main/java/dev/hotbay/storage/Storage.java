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
     * Opens a file with options, as a block cache needs them.
     *
     * @param path on the default file system
     * @param mode what will be done with it
     * @param scope closes the file if nothing else has; usually {@code device.scope()}
     * @param options any of them
     * @return the open file
     * @throws StorageException if it cannot be opened; with the code of {@code EAGAIN}, 11, if another has its lock
     * @throws IllegalArgumentException if a replacement, which nobody else can open, is to be exclusive
     * @since 1.1
     */
    StorageFile open(Path path, Mode mode, Scope scope, Option... options);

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

    /**
     * How a file is opened.
     *
     * @since 1.1
     */
    enum Option {
        /**
         * Takes the file's lock, or fails at once if it is taken, in this process or another. The lock goes when the
         * file is closed and its transfers have ended, or when the process dies. It is advisory, as {@code flock} is: it
         * keeps out only those who ask for it.
         */
        EXCLUSIVE,

        /**
         * Keeps transfers out of the page cache, whatever their size. Only the partial 4 KiB blocks at the ends of a
         * write still pass through it, as do {@code readFully} and {@code writeFully}. This makes nothing durable.
         */
        UNCACHED
    }
}
