package com.example.spill;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageFile.Extent;
import dev.hotbay.storage.Submission;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.UUID;
import java.util.stream.IntStream;

/**
 * The disk tier of a paged KV cache. An engine keeps attention state in a pool of pages on the device, one layer after
 * another, so the state of a chunk of tokens is scattered all over it. This stores such a chunk in one slot of a slab
 * file, and brings it back into any pages, each with one call. When the slab is full, the chunk used longest ago goes.
 *
 * <p>Any thread may call. The same code runs on every device, with or without a vendor's direct storage.
 */
public final class SpillCache implements AutoCloseable {
    private final Geometry geometry;
    private final Buffer pool;
    private final DeviceStream stream;
    private final Slab slab;
    private final SequencedMap<UUID, Integer> slots = new LinkedHashMap<>();
    private final Deque<Integer> freeSlots = new ArrayDeque<>();

    /**
     * Opens the cache with all that the file holds, or makes an empty one.
     *
     * @param path the slab file, which is locked until the cache is closed
     * @param pool the engine's pages: all those of the first layer, then those of the next
     * @param stream the stream on which the engine uses them
     */
    public SpillCache(Storage storage, Path path, Geometry geometry, Buffer pool, DeviceStream stream) {
        if (pool.byteSize() % ((long) geometry.layers() * geometry.pageBytes()) != 0) {
            throw new IllegalArgumentException("The pool must have the same whole number of pages for each layer.");
        }
        this.geometry = geometry;
        this.pool = pool;
        this.stream = stream;
        this.slab = new Slab(storage, path, geometry, stream.device().scope());
        slab.found().forEach(entry -> slots.put(entry.key(), entry.slot()));
        IntStream.range(0, geometry.slots()).forEach(freeSlots::add);
        freeSlots.removeAll(new HashSet<>(slots.values()));
    }

    /**
     * Stores a chunk, which the stream may still be computing, and returns when it would survive a crash.
     *
     * @param key 128 bits of a hash of the model and of all tokens up to the chunk's end, so a key's bytes never change
     * @param pages where the chunk is in each layer of the pool
     */
    public synchronized void store(UUID key, int... pages) {
        checkPages(pages);
        if (touch(key).isPresent()) {
            return;
        }
        int slot = freeSlots.isEmpty() ? slots.pollFirstEntry().getValue() : freeSlots.remove();
        try {
            slab.erase(slot);
            // On the stream, this follows the work that computes the pages, and any load from the slot's last chunk.
            slab.file().write(extents(slot, pages), pool, stream).await();
            slab.publish(slot, key);
            slots.putLast(key, slot);
        } catch (RuntimeException e) {
            freeSlots.push(slot);
            throw e;
        }
    }

    /**
     * Queues the read of a chunk into any pages, and does not wait: work that is queued next finds them filled.
     *
     * @return the read, to cancel if its request goes away; empty if the cache lacks the chunk
     */
    public synchronized Optional<Submission> load(UUID key, int... pages) {
        checkPages(pages);
        return touch(key).map(slot -> slab.file().read(extents(slot, pages), pool, stream));
    }

    @Override
    public void close() {
        slab.close();
    }

    private Optional<Integer> touch(UUID key) {
        Optional<Integer> slot = Optional.ofNullable(slots.get(key));
        slot.ifPresent(found -> slots.putLast(key, found));
        return slot;
    }

    private void checkPages(int[] pages) {
        if (pages.length != geometry.pagesPerChunk()
                || IntStream.of(pages).distinct().count() != pages.length) {
            throw new IllegalArgumentException("A chunk has " + geometry.pagesPerChunk() + " different pages.");
        }
        IntStream.of(pages).forEach(page -> Objects.checkIndex(page, layerBytes() / geometry.pageBytes()));
    }

    private List<Extent> extents(int slot, int[] pages) {
        List<Extent> extents = new ArrayList<>();
        long position = slab.position(slot);
        for (int layer = 0; layer < geometry.layers(); layer++) {
            for (long page : pages) {
                extents.add(
                        new Extent(position, layer * layerBytes() + page * geometry.pageBytes(), geometry.pageBytes()));
                position += geometry.pageBytes();
            }
        }
        return extents;
    }

    private long layerBytes() {
        return pool.byteSize() / geometry.layers();
    }
}
