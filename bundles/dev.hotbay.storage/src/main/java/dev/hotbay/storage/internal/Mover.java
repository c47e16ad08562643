package dev.hotbay.storage.internal;

import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageFile.Extent;
import java.util.List;

/** One way of moving the bytes of one transfer. Several threads call it at once, each with a chunk of its own. */
interface Mover extends AutoCloseable {
    /** The way that it expects to take. */
    Route route();

    /** Moves every byte of the pieces, or throws. */
    void move(List<Extent> pieces, Tally tally);

    @Override
    default void close() {}
}
