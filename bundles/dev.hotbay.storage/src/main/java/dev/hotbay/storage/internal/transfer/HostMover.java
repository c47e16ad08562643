package dev.hotbay.storage.internal.transfer;

import dev.hotbay.storage.Route;
import dev.hotbay.storage.StorageFile.Extent;
import java.util.List;

/** Reads and writes memory that the host can address, with no staging. */
public record HostMover(HostIo io, long address) implements Mover {
    @Override
    public Route route() {
        return HostIo.CACHED;
    }

    @Override
    public boolean cutsInFile() {
        return io.avoidsCache();
    }

    @Override
    public void move(List<Extent> pieces, TransferProgress progress) {
        for (Extent piece : pieces) {
            io.move(address + piece.offset(), piece.byteSize(), piece.position(), progress);
        }
    }
}
