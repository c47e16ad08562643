package dev.hotbay.device.internal.driver;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.shared.concurrent.Backoff;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One kind's devices, from the arrival of its driver, through any upgrades, until it leaves. */
final class DriverStack<D extends ManagedDevice> {
    private static final Logger LOG = LoggerFactory.getLogger(DriverStack.class);

    /** How long stopping a driver waits for queued work. After that the work ends in the background. */
    private static final Duration GRACE = Duration.ofSeconds(10);

    private final List<D> devices;
    private final DeviceThreads threads;
    private final DriverLink link;
    private final String handleFormat;
    private volatile Revision serving;

    DriverStack(String kind, Revision first, DeviceThreads threads, Function<VendorContext, D> factory) {
        this.threads = threads;
        serving = first;
        handleFormat = first.handleFormat();
        link = new DriverLink(kind, first, threads);
        devices = link.contexts().stream().map(factory).toList();
    }

    List<D> devices() {
        return devices;
    }

    boolean isServedBy(@Nullable Revision revision) {
        return serving == revision;
    }

    /** Throws unless another revision could take over. */
    void checkSuccessor(Revision next) {
        if (!next.handleFormat().equals(handleFormat)) {
            throw new HotbayException("It reads handles as \"%s\", but the ones in use are \"%s\"."
                    .formatted(next.handleFormat(), handleFormat));
        }
        if (next.devices().size() != devices.size()) {
            throw new HotbayException("It finds %d devices, but %d are in use."
                    .formatted(next.devices().size(), devices.size()));
        }
        link.essentialAbilities().forEach(next::ability);
        link.contexts().forEach(context -> context.tryHandleWith(next));
    }

    void handOverTo(Revision next) {
        link.switchTo(next);
        serving = next;
    }

    /** Waits for a revision's calls to return, so that its bundle can go. */
    static void drain(Revision revision) {
        Backoff.SLEEPING.until(revision::isDrained, GRACE);
    }

    /** Refuses new work, lets queued work finish, lets go of the driver, and then runs the action. */
    void leave(Runnable whenGone) {
        link.contexts().forEach(VendorContext::markGone);
        devices.forEach(ManagedDevice::beginLeaving);
        if (Backoff.SLEEPING.until(this::isIdle, GRACE)) {
            letGo(whenGone);
            return;
        }
        LOG.warn(
                "The {} driver has stopped with work still queued. Its classes stay until that work ends.",
                link.kind());
        threads.housekeeping().execute(() -> {
            Backoff.SLEEPING.until(this::isIdle, Waits.FOREVER);
            letGo(whenGone);
        });
    }

    private boolean isIdle() {
        return devices.stream().allMatch(ManagedDevice::isIdle);
    }

    private void letGo(Runnable whenGone) {
        awaitReleases(); // Clearing an isolated scope's bytes before they are freed takes the driver.
        link.switchTo(null);
        drain(serving);
        devices.forEach(ManagedDevice::finishLeaving);
        link.contexts().forEach(VendorContext::drop);
        whenGone.run();
        awaitReleases();
    }

    /** Stopping a bundle must go on, so an interrupt only cuts the wait short. */
    private void awaitReleases() {
        try {
            link.contexts().forEach(context -> context.reaper().awaitQueued(Waits.VENDOR_CALL));
        } catch (WaitInterruptedException ignored) {
            // The flag stays set, and the releases go on.
        }
    }
}
