package dev.hotbay.storage.internal.direct;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Buffer;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.StorageFile.Extent;
import dev.hotbay.storage.internal.transfer.Extents;
import dev.hotbay.storage.internal.transfer.HeldMemory;
import dev.hotbay.storage.spi.DirectStorage;
import java.util.List;

/**
 * Reads what a vendor would refuse as unaligned: whole blocks of the file go into aligned scratch memory on the device,
 * and are copied to their places from there. So they still never pass through the host.
 */
record BouncedReads(VendorDriver driver, long fileHandle, HeldMemory memory, long alignment, boolean mayStage) {
    /**
     * Reads pieces that follow each other in the file.
     *
     * @return false if the file ends first
     * @throws StorageException if the vendor refuses, or the device has no room
     */
    boolean read(List<Extent> run) {
        long start = run.getFirst().position() / alignment * alignment;
        long needed = Extents.endInFile(run.getLast()) - start;
        long blocks = Math.ceilDiv(needed, alignment) * alignment;
        try (Buffer scratch = DeviceScratch.allocate(memory.staging(), blocks + alignment, mayStage);
                Lease _ = scratch.lease()) {
            long lead = Math.floorMod(-scratch.address(), alignment);
            try {
                if (!readBlocks(scratch.address() + lead, start, needed, blocks)) {
                    return false;
                }
                for (Extent piece : run) {
                    try (Buffer from = scratch.slice(lead + piece.position() - start, piece.byteSize());
                            Buffer to = memory.view(scratch.device(), piece.offset(), piece.byteSize(), () -> {})) {
                        from.copyTo(to);
                    }
                }
                return true;
            } finally {
                if (memory.isIsolated()) {
                    scratch.fill((byte) 0);
                }
            }
        }
    }

    /** The last block may reach past the end of the file, which is no error. */
    private boolean readBlocks(long address, long position, long needed, long blocks) {
        long[] done = {0};
        memory.device().runForeign(() -> {
            while (done[0] < needed) {
                long from = done[0] / alignment * alignment;
                long moved = driver.call((DirectStorage vendor) ->
                        vendor.read(fileHandle, address, blocks - from, position + from, from));
                if (from + moved <= done[0]) {
                    return;
                }
                done[0] = from + moved;
            }
        });
        return done[0] >= needed;
    }
}
