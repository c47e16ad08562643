package dev.hotbay.device.internal.scope;

import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.shared.text.Text;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/** The record of one open handle. It is weak, so that a handle that is dropped unclosed is noticed. */
public final class ResourceRecord extends WeakReference<Object> {
    final RecordList list;
    private final OwnerScope scope;
    private final Resource resource;
    private final @Nullable String origin;

    // Guarded by its list.
    @Nullable
    ResourceRecord previous;

    @Nullable
    ResourceRecord next;

    boolean listed;

    ResourceRecord(
            RecordList list, OwnerScope scope, @Nullable Object handle, Resource resource, @Nullable String origin) {
        super(handle, scope.registry().dropped());
        this.list = list;
        this.scope = scope;
        this.resource = resource;
        this.origin = origin;
    }

    public OwnerScope scope() {
        return scope;
    }

    public Resource resource() {
        return resource;
    }

    /** Takes it off its list, and says whether this call was the one that did. */
    public boolean forget() {
        return list.remove(this);
    }

    /** Forgets it and releases its resource, unless that has been done. */
    public void close() {
        end(true);
    }

    /** The same for a handle that was dropped. It says whether this call did it. */
    boolean reclaim() {
        return end(false);
    }

    @Nullable
    String origin() {
        return origin;
    }

    String describe() {
        String label = resource.label();
        VendorContext device = resource.device();
        return resource.what()
                + (label != null ? " " + Text.printable(label) : "")
                + (resource.bytes() > 0 ? " of " + resource.bytes() + " bytes" : "")
                + (device != null ? " on " + device.id() : "")
                + (origin != null ? ", made" + origin : "");
    }

    private boolean end(boolean explicit) {
        if (!forget()) {
            return false;
        }
        try {
            if (explicit) {
                resource.release();
            } else {
                resource.reclaim();
            }
            return true;
        } catch (Error e) {
            list.add(this); // Its scope tries again when it closes.
            throw e;
        }
    }
}
