package dev.hotbay.storage.internal.direct;

import dev.hotbay.core.Lease;
import dev.hotbay.shared.leaving.LeavingBundles;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.spi.DirectStorage;
import dev.hotbay.storage.spi.DriverHandOver;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One installed provider. Its code is in use while a driver belongs to it, and during each call. */
final class Revision {
    final DirectStorage vendor;
    final String name;
    final String deviceKind;

    /** Null until it is first tried, and after a hand-over. Written under the lock of {@link Providers}. */
    volatile @Nullable VendorDriver driver;

    /** Why it was last refused. It counts only while its candidate is refused. */
    volatile @Nullable Failure failure;

    private final CountDownLatch unused = new CountDownLatch(1);
    private final Lease installed = Lease.of(unused::countDown);

    /**
     * @param reason with the vendor's code
     * @param inShortage whether it came while descriptors or memory were short, and so is not to be remembered
     */
    record Failure(StorageException reason, boolean inShortage) {}

    Revision(DirectStorage vendor) {
        this.vendor = vendor;
        this.name = vendor.name();
        this.deviceKind = vendor.deviceKind();
    }

    Lease hold() {
        return installed.share();
    }

    boolean sharesHandlesWith(Revision other) {
        return vendor instanceof DriverHandOver own
                && other.vendor instanceof DriverHandOver theirs
                && other.vendor.whyUnavailable().isEmpty()
                && own.libraryId() == theirs.libraryId();
    }

    /** Gives the work that still uses its code some time to end. The rest follows later. */
    void leave(Duration timeout) {
        installed.close();
        try {
            if (!unused.await(timeout.toNanos(), TimeUnit.NANOSECONDS)) {
                LoggerFactory.getLogger(Revision.class)
                        .info("{} has stopped with work still queued, and will close after it.", name);
                LeavingBundles.keepUsable(vendor.getClass());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
