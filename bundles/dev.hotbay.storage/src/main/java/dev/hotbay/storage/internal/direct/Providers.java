package dev.hotbay.storage.internal.direct;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Status;
import dev.hotbay.device.Device;
import dev.hotbay.shared.revision.Revisions;
import dev.hotbay.shared.revision.Revisions.Candidate;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.internal.posix.Shortage;
import dev.hotbay.storage.spi.DirectStorage;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Version;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Puts the best revision of each direct provider to work. None is chosen, and so no library is loaded, before the first
 * need. A candidate is tried outside the lock, and takes over under it only if it is still the best.
 */
public final class Providers {
    private static final Logger LOG = LoggerFactory.getLogger(Providers.class);

    private final Revisions<Revision> installed = new Revisions<>(this::isServing);
    private final Runnable changed;

    /** By name. One that has been refused or removed stays until a successor has had the chance to take its driver. */
    private final Map<String, Candidate<Revision>> chosen = new ConcurrentHashMap<>();

    /** The listener hears whenever another driver may have come to serve some device. */
    public Providers(Runnable changed) {
        this.changed = changed;
    }

    public void add(DirectStorage vendor, Version version) {
        var added = new Revision(vendor);
        installed.add(added, added.name, version);
        if (chosen.containsKey(added.name)) {
            choose(added.name);
        }
        changed.run();
    }

    /**
     * Returns when the provider's classes are no longer needed, or after the time-out.
     *
     * @param expected whether everything is stopping, so that the loss of the last revision is no news
     */
    public void remove(DirectStorage vendor, Duration timeout, boolean expected) {
        Candidate<Revision> candidate =
                installed.find(each -> each.vendor.equals(vendor)).orElse(null);
        synchronized (this) {
            if (candidate == null || !installed.remove(candidate)) {
                return;
            }
        }
        Revision gone = candidate.provider();
        if (candidate.equals(chosen.get(gone.name))) {
            retry(gone.name);
        }
        boolean orphaned;
        VendorDriver driver;
        synchronized (this) {
            orphaned = chosen.remove(gone.name, candidate);
            driver = gone.driver;
        }
        if (driver != null) {
            driver.stop();
        }
        if (!expected && (orphaned || !installed.kinds().contains(gone.name))) {
            LOG.warn(
                    "The {} storage provider {} has left, and no other revision can serve. Install one, for a direct"
                            + " path between files and {} devices.",
                    gone.name,
                    candidate.version(),
                    gone.deviceKind);
        }
        changed.run();
        gone.leave(timeout);
    }

    public void removeAll(Duration timeout) {
        // Those on standby first, so that none takes over only to leave.
        installed.all().stream()
                .filter(each -> !chosen.containsValue(each))
                .forEach(each -> remove(each.provider().vendor, timeout, true));
        installed.all().forEach(each -> remove(each.provider().vendor, timeout, true));
    }

    /** Tries again what was refused. */
    public void rescan() {
        installed.all().forEach(each -> each.provider().vendor.rescan());
        installed.kinds().forEach(this::retry);
        changed.run();
    }

    public List<Status> status() {
        installed.kinds().forEach(this::choose);
        return installed.kinds().stream().map(this::status).toList();
    }

    public boolean hasRefused(Object vendor) {
        return installed.hasRefused(each -> each.vendor.equals(vendor));
    }

    boolean anyFor(Device device) {
        return installed.find(each -> each.deviceKind.equals(device.kind())).isPresent();
    }

    boolean serves(VendorDriver driver) {
        Candidate<Revision> serving = chosen.get(driver.name());
        return serving != null && driver.equals(serving.provider().driver);
    }

    /**
     * Gives the open driver that serves a device.
     *
     * @throws StorageException with the reason, if there is none
     */
    VendorDriver driverFor(Device device) {
        StorageException reason = null;
        for (Candidate<Revision> serving = servingFor(device); serving != null; serving = servingFor(device)) {
            VendorDriver driver = serving.provider().driver;
            if (driver == null) { // Handed over this moment.
                continue;
            }
            try {
                reason = driver.open(device).orElse(null);
            } catch (StorageException e) {
                if (driver.isStopped()) {
                    continue;
                }
                throw e;
            }
            if (reason == null) {
                return driver;
            }
            if (driver.equals(serving.provider().driver)) {
                refuse(serving, reason);
            }
        }
        throw reason != null ? reason : whyNoneFor(device);
    }

    private @Nullable Candidate<Revision> servingFor(Device device) {
        for (Candidate<Revision> each : chosen.values()) {
            if (each.provider().deviceKind.equals(device.kind()) && isServing(each.provider())) {
                return each;
            }
        }
        for (Candidate<Revision> each : installed.all()) {
            if (each.provider().deviceKind.equals(device.kind())) {
                choose(each.kind());
                Candidate<Revision> serving = chosen.get(each.kind());
                if (serving != null && !serving.isRefused()) {
                    return serving;
                }
            }
        }
        return null;
    }

    private StorageException whyNoneFor(Device device) {
        StorageException reason = null;
        for (Candidate<Revision> each : installed.all()) {
            Revision.Failure failure = each.isRefused() ? each.provider().failure : null;
            if (failure != null && each.provider().deviceKind.equals(device.kind())) {
                reason = failure.reason();
                if (failure.inShortage()) {
                    each.provider().vendor.rescan();
                    forgetRefusals(each.kind());
                }
            }
        }
        return reason != null
                ? reason
                : new StorageException("no direct storage provider for " + device.kind() + " is running");
    }

    private void retry(String name) {
        forgetRefusals(name);
        if (chosen.containsKey(name)) {
            choose(name);
        }
    }

    private synchronized void forgetRefusals(String name) {
        for (Candidate<Revision> each : installed.all()) {
            VendorDriver driver = each.provider().driver;
            if (driver != null && each.kind().equals(name)) {
                driver.forgetRefusals();
            }
        }
        installed.forgetRefusals(name);
    }

    private void choose(String name) {
        installed.choose(name, this::tryToServe);
    }

    private void tryToServe(Candidate<Revision> candidate) {
        Revision next = candidate.provider();
        Candidate<Revision> previous = chosen.get(next.name);
        VendorDriver running = previous == null ? null : previous.provider().driver;
        Device inUseOn = running == null ? null : running.openedOn();
        boolean byHandle;
        try {
            next.vendor.whyUnavailable().ifPresent(reason -> {
                throw new StorageException(reason);
            });
            byHandle = previous != null
                    && inUseOn != null
                    && next.driver == null
                    && next.sharesHandlesWith(previous.provider());
        } catch (RuntimeException | LinkageError e) {
            refuse(candidate, e instanceof StorageException own ? own : new StorageException(e.toString()));
            return;
        }
        if (!byHandle && !prepare(candidate, inUseOn)) {
            return;
        }
        synchronized (this) {
            if (!candidate.equals(installed.best(next.name)) || !Objects.equals(previous, chosen.get(next.name))) {
                return;
            }
            if (byHandle && previous != null && running != null && next.driver == null) {
                running.handOverTo(next);
                next.driver = running;
                previous.provider().driver = null;
            } else if (next.driver == null) {
                next.driver = new VendorDriver(next);
            }
            chosen.put(next.name, candidate);
        }
        if (previous != null && prepare(candidate, inUseOn)) {
            LOG.info("The {} storage provider {} has taken over.", next.name, candidate.version());
        }
        changed.run();
    }

    /** Opens a candidate's driver where its predecessor's is open, and says whether it may still serve. */
    private boolean prepare(Candidate<Revision> candidate, @Nullable Device device) {
        Revision revision = candidate.provider();
        VendorDriver driver;
        synchronized (this) {
            if (!candidate.equals(installed.best(revision.name))) {
                return false;
            }
            driver = Objects.requireNonNullElseGet(revision.driver, () -> new VendorDriver(revision));
            revision.driver = driver;
        }
        try {
            if (device != null) {
                driver.open(device).ifPresent(reason -> refuse(candidate, reason));
            }
        } catch (HotbayException e) { // The device has gone, or something is short: the next transfer tries again.
            LOG.debug("The {} driver did not open ahead of need.", revision.name, e);
        }
        return !candidate.isRefused();
    }

    private void refuse(Candidate<Revision> candidate, StorageException reason) {
        candidate.provider().failure = new Revision.Failure(reason, Shortage.explains(reason));
        synchronized (this) {
            candidate.refuse(String.valueOf(reason.getMessage()));
        }
        Candidate<Revision> best = installed.best(candidate.kind());
        if (best != null) {
            LOG.warn(
                    "The {} storage provider {} cannot serve. {}",
                    candidate.kind(),
                    candidate.version(),
                    reason.getMessage());
        }
    }

    private boolean isServing(Revision revision) {
        Candidate<Revision> serving = chosen.get(revision.name);
        return serving != null && serving.provider().equals(revision) && !serving.isRefused();
    }

    private Status status(String name) {
        return installed.status("storage", name, each -> List.of(each.vendor.describe() + "."));
    }
}
