package dev.hotbay.device.internal;

import java.lang.ref.WeakReference;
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

    // Guarded by its stripe's lock.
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
}
