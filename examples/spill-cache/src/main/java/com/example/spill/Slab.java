package com.example.spill;

import dev.hotbay.core.Scope;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.Storage.Option;
import dev.hotbay.storage.StorageFile;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.zip.CRC32C;

/**
 * The cache's file: a header, an index with an entry for each slot, and the slots, each part on a 4 KiB boundary.
 *
 * <p>An entry is on the disk only while its slot is whole: it is erased and synced before the slot is written, and
 * written after the slot is synced. Its checksum shows up one that was torn. So a crash at any moment loses at most the
 * chunk that was being stored and the one that it replaced. Not thread-safe.
 */
final class Slab implements AutoCloseable {
    private static final byte[] MAGIC = "kv slab, format 1".getBytes(StandardCharsets.US_ASCII);
    private static final int BLOCK = 4096;
    private static final int ENTRY_BYTES = 32;
    private static final int CHECKED_BYTES = 24;

    private final StorageFile file;
    private final Geometry geometry;
    private final List<Entry> found = new ArrayList<>();
    private long nextSequence;

    record Entry(int slot, UUID key, long sequence) {}

    Slab(Storage storage, Path path, Geometry geometry, Scope scope) {
        this.geometry = geometry;
        this.file = storage.open(path, Storage.Mode.WRITE, scope, Option.EXCLUSIVE, Option.UNCACHED);
        try {
            checkHeader();
            var index = ByteBuffer.allocate(Math.multiplyExact(geometry.slots(), ENTRY_BYTES));
            long byteSize = position(geometry.slots());
            if (file.size() < byteSize) { // New or cut short: growing it would pass zeros off as chunks.
                write(BLOCK, index);
            } else {
                file.readFully(BLOCK, MemorySegment.ofArray(index.array()));
                parse(index);
            }
            file.preallocate(byteSize); // An old one too, as a copy of it may be sparse.
        } catch (RuntimeException e) {
            file.close();
            throw e;
        }
    }

    StorageFile file() {
        return file;
    }

    /** The chunks that it held when it was opened, oldest first. */
    List<Entry> found() {
        return found;
    }

    long position(int slot) {
        long firstSlot = BLOCK + wholeBlocks((long) geometry.slots() * ENTRY_BYTES);
        return firstSlot + Math.multiplyExact(wholeBlocks(geometry.chunkBytes()), slot);
    }

    /** Call before writing to a slot. */
    void erase(int slot) {
        write(BLOCK + (long) slot * ENTRY_BYTES, ByteBuffer.allocate(ENTRY_BYTES));
    }

    /** Call when the write to a slot has ended. */
    void publish(int slot, UUID key) {
        file.force();
        ByteBuffer entry = ByteBuffer.allocate(ENTRY_BYTES)
                .putLong(key.getMostSignificantBits())
                .putLong(key.getLeastSignificantBits())
                .putLong(nextSequence++);
        write(BLOCK + (long) slot * ENTRY_BYTES, entry.putLong(checksum(entry)));
    }

    @Override
    public void close() {
        file.close();
    }

    private void checkHeader() {
        ByteBuffer expected = ByteBuffer.allocate(MAGIC.length + 4 * Integer.BYTES)
                .put(MAGIC)
                .putInt(geometry.layers())
                .putInt(geometry.pageBytes())
                .putInt(geometry.pagesPerChunk())
                .putInt(geometry.slots());
        if (file.size() == 0) {
            write(0, expected);
        }
        byte[] actual = new byte[(int) Math.min(file.size(), expected.capacity())];
        file.readFully(0, MemorySegment.ofArray(actual));
        if (!Arrays.equals(actual, expected.array())) {
            throw new IllegalArgumentException(
                    file.path() + " is not a slab of " + geometry + ". Delete it, or name another file.");
        }
    }

    private void parse(ByteBuffer index) {
        for (int slot = 0; slot < geometry.slots(); slot++) {
            ByteBuffer entry = index.slice(slot * ENTRY_BYTES, ENTRY_BYTES);
            if (entry.getLong(CHECKED_BYTES) == checksum(entry)) {
                found.add(new Entry(slot, new UUID(entry.getLong(), entry.getLong()), entry.getLong()));
            }
        }
        found.sort(Comparator.comparingLong(Entry::sequence));
        nextSequence = found.isEmpty() ? 0 : found.getLast().sequence() + 1;
    }

    private void write(long position, ByteBuffer bytes) {
        file.writeFully(position, MemorySegment.ofBuffer(bytes.clear()));
        file.force();
    }

    /** That of zeros is not zero, so an erased entry fails it. */
    private static long checksum(ByteBuffer entry) {
        var crc = new CRC32C();
        crc.update(entry.slice(0, CHECKED_BYTES));
        return crc.getValue();
    }

    private static long wholeBlocks(long bytes) {
        return Math.ceilDiv(bytes, BLOCK) * BLOCK;
    }
}
