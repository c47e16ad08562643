package dev.hotbay.device.internal.scope;

import dev.hotbay.device.internal.driver.VendorContext;
import org.jspecify.annotations.Nullable;

/** What a {@link ResourceRecord} stands for. It must not refer to the handle, or that could never be dropped. */
public interface Resource {
    /** What a DLPack export is called. Its consumer owns it, so it is no leak of the scope that made it. */
    String EXPORT = "export";

    /** Such as "buffer" or "stream". */
    String what();

    /** Null for something that is on no device. */
    @Nullable
    VendorContext device();

    /** Its scope is closing. Calling it again is harmless. */
    void release();

    /** Its handle was dropped unclosed. */
    default void reclaim() {
        release();
    }

    default long bytes() {
        return 0;
    }

    /** The same object for all views of the same bytes, so that a report counts those once. */
    default Object storage() {
        return this;
    }

    default long storageBytes() {
        return bytes();
    }

    default @Nullable String label() {
        return null;
    }

    /** Another object through which the application still uses it, though it has dropped the handle. */
    default @Nullable Object heir() {
        return null;
    }

    /** A resource that is only named and closed. */
    static Resource of(String what, @Nullable VendorContext device, long bytes, AutoCloseable closeable) {
        return new Resource() {
            @Override
            public String what() {
                return what;
            }

            @Override
            public @Nullable VendorContext device() {
                return device;
            }

            @Override
            public long bytes() {
                return bytes;
            }

            @Override
            public void release() {
                OwnerScope.closeLogged(closeable);
            }
        };
    }
}
