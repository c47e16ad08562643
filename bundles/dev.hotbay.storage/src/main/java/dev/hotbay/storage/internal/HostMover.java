package dev.hotbay.storage.internal;

import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageFile.Extent;
import java.util.List;

/** Reads and writes memory that the host can address, in place. */
record HostMover(Descriptor file, Direction direction, long address) implements Mover {
    static final Route ROUTE = new Route(Route.Kind.DIRECT, "the host addresses this memory itself");

    @Override
    public Route route() {
        return ROUTE;
    }

    @Override
    public void move(List<Extent> pieces, Tally tally) {
        for (Extent piece : pieces) {
            for (long done = 0; done < piece.byteSize(); ) {
                long moved = file.moveSome(
                        direction, address + piece.offset() + done, piece.byteSize() - done, piece.position() + done);
                tally.add(moved, ROUTE);
                done += moved;
            }
        }
    }
}
