package dev.hotbay.storage.internal.transfer;

import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageFile.Extent;
import java.util.List;

/** One way of moving the bytes of one transfer. Several threads call it at once, each with a chunk of its own. */
public interface Mover extends AutoCloseable {
    /** The way that it expects to take. */
    Route route();

    /** Whether chunks are to begin at aligned positions in the file, rather than at round offsets in memory. */
    default boolean cutsInFile() {
        return true;
    }

    /** Moves every byte of the pieces, or throws. */
    void move(List<Extent> pieces, TransferProgress progress);

    @Override
    default void close() {}

    /** A mover that can hand a transfer to the vendor's stream, leaving to {@link #move} only what that did not do. */
    interface Enqueuing extends Mover {
        /** Whether {@link #enqueue} is worth calling. */
        boolean canEnqueue();

        void enqueue(Extent whole, long stream);

        /** Once the stream has passed what was enqueued, if anything was, returns what is still to be moved. */
        Extent remainder(Extent whole, TransferProgress progress);
    }
}
