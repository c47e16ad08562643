package dev.hotbay.device.internal;

import java.lang.ref.WeakReference;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A scope's record of one open handle. It is weak, so that a handle that is dropped unclosed can be reclaimed. */
final class Tracked extends WeakReference<AutoCloseable> {
    final OwnerScope scope;
    final int stripe;
    /** Lets go of what the handle holds, without referring to the handle. */
    final AutoCloseable resource;

    final @Nullable DeviceCore device;
    final String what;
    final long bytes;
    final @Nullable String origin;

    // Guarded by the scope's list for this stripe.
    @Nullable
    Tracked previous;

    @Nullable
    Tracked next;

    boolean listed;

    Tracked(
            OwnerScope scope,
            int stripe,
            AutoCloseable handle,
            AutoCloseable resource,
            @Nullable DeviceCore device,
            String what,
            long bytes,
            @Nullable String origin) {
        super(handle, scope.registry.dropped);
        this.scope = scope;
        this.stripe = stripe;
        this.resource = resource;
        this.device = device;
        this.what = what;
        this.bytes = bytes;
        this.origin = origin;
    }

    /** Says whether this call was the one that ended the record. */
    boolean forget() {
        return scope.forget(this);
    }

    String describe() {
        return what
                + (bytes > 0 ? " of " + bytes + " bytes" : "")
                + (device != null ? " on " + device.id : "")
                + (origin != null ? ", made" + origin : "");
    }

    /** One stripe of a scope's records. They are linked, so that adding and removing one allocates nothing. */
    static final class Chain {
        private @Nullable Tracked first;
        private boolean sealed;

        // Keeps neighbouring chains, and so their locks, off each other's cache line.
        long pad0, pad1, pad2, pad3, pad4, pad5, pad6, pad7, pad8, pad9, pad10, pad11, pad12, pad13;

        synchronized boolean add(Tracked record) {
            if (sealed) {
                return false;
            }
            record.next = first;
            if (first != null) {
                first.previous = record;
            }
            first = record;
            record.listed = true;
            return true;
        }

        synchronized boolean remove(Tracked record) {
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

        synchronized boolean contains(Tracked record) {
            return record.listed;
        }

        synchronized void seal() {
            sealed = true;
        }

        synchronized void copyTo(List<Tracked> all) {
            for (Tracked record = first; record != null; record = record.next) {
                all.add(record);
            }
        }
    }
}
