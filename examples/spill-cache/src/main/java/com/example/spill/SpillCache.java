package com.example.spill;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageFile;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * Unchanging blocks of device memory, such as the attention state of a prompt. Those used last stay on the device, and
 * the rest wait in a file. The same code runs on every device, with or without a vendor's direct storage.
 */
public final class SpillCache<K> implements AutoCloseable {
    private final DeviceStream stream;
    private final StorageFile file;
    private final long budget;
    private final SequencedMap<K, Buffer> resident = new LinkedHashMap<>();
    private final Map<K, Place> onDisk = new HashMap<>();
    private long residentBytes;
    private long endOfFile;

    private record Place(long position, long byteSize) {}

    /**
     * Makes an empty cache.
     *
     * @param path a scratch file, which is overwritten
     * @param stream the stream on which the blocks are computed
     * @param budget the bytes to keep on the device, which one block may exceed
     */
    public SpillCache(Storage storage, Path path, DeviceStream stream, long budget) {
        this.stream = stream;
        this.budget = budget;
        this.file = storage.open(path, Storage.Mode.WRITE, stream.device().scope());
    }

    /** Adds a block, which the stream may still be computing. The caller may close its own buffer at once. */
    public synchronized void put(K key, Buffer block) {
        if (resident.containsKey(key) || onDisk.containsKey(key)) {
            throw new IllegalArgumentException("The cache already has " + key + ".");
        }
        makeRoom(block.byteSize());
        admit(key, block);
    }

    /** Gives a read-only view for use on the stream, which the caller closes. It stays valid if the block is spilled. */
    public synchronized Optional<Buffer> get(K key) {
        Place place = onDisk.get(key);
        if (place != null && !resident.containsKey(key)) {
            makeRoom(place.byteSize());
            try (Buffer block = stream.allocate(place.byteSize())) {
                file.read(place.position(), block, stream).await();
                admit(key, block);
            }
        }
        return Optional.ofNullable(resident.get(key)).map(block -> {
            resident.putLast(key, block);
            return block.asReadOnly();
        });
    }

    private void admit(K key, Buffer block) {
        resident.putLast(key, block.asReadOnly());
        residentBytes += block.byteSize();
    }

    private void makeRoom(long bytes) {
        while (!resident.isEmpty() && residentBytes + bytes > budget) {
            K key = resident.firstEntry().getKey();
            Buffer block = resident.firstEntry().getValue();
            if (!onDisk.containsKey(key)) {
                // The write follows the work that computes the block. If it fails, the block stays where it is.
                file.write(endOfFile, block, stream).await();
                onDisk.put(key, new Place(endOfFile, block.byteSize()));
                endOfFile += block.byteSize();
            }
            resident.remove(key);
            residentBytes -= block.byteSize();
            block.close();
        }
    }

    @Override
    public synchronized void close() {
        resident.values().forEach(Buffer::close);
        resident.clear();
        file.close();
    }
}
