package dev.hotbay.device.internal.scope;

import dev.hotbay.device.internal.driver.Stripes;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Records in a linked list of their own, so that adding and removing one takes constant time and no heap. */
final class RecordList extends Stripes.Padded {
    private @Nullable ResourceRecord first;
    private boolean sealed;

    /** False once it is sealed. */
    synchronized boolean add(ResourceRecord record) {
        if (!sealed) {
            record.next = first;
            if (first != null) {
                first.previous = record;
            }
            first = record;
            record.listed = true;
        }
        return !sealed;
    }

    synchronized boolean remove(ResourceRecord record) {
        if (!record.listed) {
            return false;
        }
        if (record.previous != null) {
            record.previous.next = record.next;
        } else {
            first = record.next;
        }
        if (record.next != null) {
            record.next.previous = record.previous;
        }
        record.previous = null;
        record.next = null;
        record.listed = false;
        return true;
    }

    synchronized boolean contains(ResourceRecord record) {
        return record.listed;
    }

    synchronized void seal() {
        sealed = true;
    }

    /** Newest first. */
    synchronized List<ResourceRecord> toList() {
        List<ResourceRecord> all = new ArrayList<>();
        for (ResourceRecord record = first; record != null; record = record.next) {
            all.add(record);
        }
        return all;
    }
}
