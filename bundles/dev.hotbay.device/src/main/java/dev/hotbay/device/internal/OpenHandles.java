package dev.hotbay.device.internal;

import dev.hotbay.device.internal.cache.Stripes;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A scope's records, in a linked list for each stripe, so that adding and removing one allocates nothing. */
final class OpenHandles {
    /** A card of the collector's, so that two threads never mark the same one. */
    private static final int SPACING = 128;

    private final @Nullable Tracked[] first = new Tracked[Stripes.COUNT * SPACING];
    private volatile boolean sealed;

    boolean add(Tracked record) {
        Stripes.lock(record.stripe);
        boolean open = !sealed;
        if (open) {
            Tracked next = first[record.stripe * SPACING];
            if (next != null) {
                record.next = next;
                next.previous = record;
            }
            first[record.stripe * SPACING] = record;
            record.listed = true;
        }
        Stripes.unlock(record.stripe);
        return open;
    }

    boolean remove(Tracked record) {
        Stripes.lock(record.stripe);
        boolean listed = record.listed;
        if (listed) {
            if (record.previous != null) {
                record.previous.next = record.next;
            } else {
                first[record.stripe * SPACING] = record.next;
            }
            if (record.next != null) {
                record.next.previous = record.previous;
            }
            record.previous = null;
            record.next = null;
            record.listed = false;
        }
        Stripes.unlock(record.stripe);
        return listed;
    }

    boolean contains(Tracked record) {
        Stripes.lock(record.stripe);
        boolean listed = record.listed;
        Stripes.unlock(record.stripe);
        return listed;
    }

    /** Refuses new records. A later {@link #list()} has every one that got in. */
    void seal() {
        sealed = true;
    }

    List<Tracked> list() {
        List<Tracked> all = new ArrayList<>();
        for (int stripe = 0; stripe < Stripes.COUNT; stripe++) {
            int slot = stripe * SPACING;
            Stripes.withLock(stripe, () -> {
                for (Tracked record = first[slot]; record != null; record = record.next) {
                    all.add(record);
                }
            });
        }
        return all;
    }
}
