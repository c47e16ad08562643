package dev.hotbay.device.internal.driver;

import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.spi.Driver;
import dev.hotbay.shared.revision.Faults;
import dev.hotbay.shared.revision.Revisions;
import dev.hotbay.shared.revision.Revisions.Candidate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Version;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Puts the best revision of each driver to work: the newest that finds its devices and reads the handles in use.
 *
 * <p>A candidate is tried outside the lock, and installed under it only if it is still the best. So neither a driver
 * that is slow to load nor an application that is slow to activate holds anyone else up.
 *
 * @param <D> what is built on each device's context
 */
public final class Drivers<D extends ManagedDevice> implements StatusSource {
    private static final Logger LOG = LoggerFactory.getLogger(Drivers.class);
    private static final String ROLE = "driver";

    /** Learns of devices. One that is leaving still works while the listener runs, and may be announced twice. */
    public interface Listener<D> {
        default void arrived(D device) {}

        default void leaving(D device) {}
    }

    private final DeviceThreads threads;
    private final Function<VendorContext, D> factory;
    private final Listener<D> listener;
    private final Revisions<Installed> installed = new Revisions<>(this::isServing);
    private final Map<String, DriverStack<D>> stacks = new ConcurrentSkipListMap<>();

    /** Also those whose driver has stopped while their queued work goes on. */
    private final List<D> working = new CopyOnWriteArrayList<>();

    /** The kinds whose last revision has gone, until another comes or the operator rescans. */
    private final Map<String, Status> removed = new ConcurrentSkipListMap<>();

    private volatile List<D> devices = List.of();

    public Drivers(DeviceThreads threads, Function<VendorContext, D> factory, Listener<D> listener) {
        this.threads = threads;
        this.factory = factory;
        this.listener = listener;
    }

    /** The devices whose driver is running: accelerators, then the host, then those that are never the default. */
    public List<D> devices() {
        return devices;
    }

    /** The devices that may have queued work. */
    public List<D> working() {
        return Collections.unmodifiableList(working);
    }

    public void add(Driver driver, Version version) {
        Installed added = new Installed(driver, driver.kind());
        installed.add(added, added.kind, version);
        boolean wasMissed = removed.remove(added.kind) != null;
        installed.choose(added.kind, this::tryToServe);
        if (wasMissed && isServing(added)) {
            LOG.info("The {} driver serves again, with revision {}.", added.kind, version);
        }
    }

    /** Returns when the driver's classes are no longer needed, or after a bounded wait. */
    public void remove(Driver driver) {
        Candidate<Installed> candidate =
                installed.find(each -> each.driver.equals(driver)).orElse(null);
        synchronized (this) {
            if (candidate == null || !installed.remove(candidate)) {
                return;
            }
        }
        Installed gone = candidate.provider();
        if (isServing(gone)) {
            rescan(gone.kind);
        }
        DriverStack<D> orphaned = unlistIfServedBy(gone);
        Revision revision = gone.revision.get();
        if (orphaned != null) {
            orphaned.devices().forEach(listener::leaving);
            orphaned.leave(() -> working.removeAll(orphaned.devices()));
            rescan(gone.kind); // A revision that could not take over can start afresh.
        } else if (revision != null) {
            DriverStack.drain(revision);
        }
    }

    /** Says so, if a driver that was removed from a running server was the last of its kind. */
    public void reportIfLast(String kind, Version version) {
        if (!installed.kinds().contains(kind)) {
            Status status = Faults.removed(ROLE, kind, version);
            removed.put(kind, status);
            LoggerFactory.getLogger(Faults.class).warn("{}", status.detail());
        }
    }

    public void removeAll() {
        // Those on standby first, so that none takes over only to leave.
        installed.all().stream()
                .map(Candidate::provider)
                .filter(each -> !isServing(each))
                .forEach(each -> remove(each.driver));
        installed.all().forEach(each -> remove(each.provider().driver));
    }

    @Override
    public void rescan() {
        removed.clear();
        installed.kinds().forEach(this::rescan);
    }

    public void rescan(String kind) {
        installed.forgetRefusals(kind);
        installed.choose(kind, this::tryToServe);
    }

    @Override
    public boolean hasRefused(Object provider) {
        return installed.hasRefused(each -> each.driver.equals(provider));
    }

    @Override
    public List<Status> status() {
        List<String> kinds = installed.kinds();
        return Stream.concat(
                        kinds.stream().map(kind -> installed.status(ROLE, kind, this::details)),
                        removed.values().stream().filter(status -> !kinds.contains(status.kind())))
                .toList();
    }

    private void tryToServe(Candidate<Installed> candidate) {
        String kind = candidate.kind();
        DriverStack<D> running = stacks.get(kind);
        Revision revision;
        try {
            revision = threads.workers().call(() -> open(candidate.provider(), running));
        } catch (RuntimeException | LinkageError e) {
            String refusal = e.getMessage() != null ? e.getMessage() : e.toString();
            candidate.refuse(refusal);
            if (running != null) {
                LOG.warn("The {} driver {} cannot take over. {}", kind, candidate.version(), refusal);
            }
            return;
        }
        DriverStack<D> stack = running != null ? running : new DriverStack<>(kind, revision, threads, factory);
        synchronized (this) {
            if (installed.best(kind) != candidate || stacks.get(kind) != running) {
                return;
            }
            stack.handOverTo(revision);
            if (running == null) {
                working.addAll(stack.devices());
                stacks.put(kind, stack);
                listDevices();
            }
        }
        if (running != null) {
            LOG.info("The {} driver {} has taken over.", kind, candidate.version());
        } else {
            announce(stack);
        }
    }

    private void announce(DriverStack<D> stack) {
        for (D device : stack.devices()) {
            if (devices.contains(device)) {
                listener.arrived(device);
            }
            if (!devices.contains(device)) { // Its driver was removed while the listener ran.
                listener.leaving(device);
            }
        }
    }

    private static Revision open(Installed candidate, @Nullable DriverStack<?> running) {
        if (candidate.revision.get() == null) {
            candidate.revision.compareAndSet(null, new Revision(candidate.driver));
        }
        Revision revision = Objects.requireNonNull(candidate.revision.get());
        if (running != null) {
            running.checkSuccessor(revision);
        }
        return revision;
    }

    private synchronized @Nullable DriverStack<D> unlistIfServedBy(Installed gone) {
        if (!isServing(gone)) {
            return null;
        }
        DriverStack<D> stack = stacks.remove(gone.kind);
        listDevices();
        return stack;
    }

    private boolean isServing(Installed candidate) {
        DriverStack<D> stack = stacks.get(candidate.kind);
        return stack != null && stack.isServedBy(candidate.revision.get());
    }

    private void listDevices() {
        devices = stacks.values().stream()
                .flatMap(stack -> stack.devices().stream())
                .sorted(Comparator.comparing(
                                (D device) -> !device.context().link().traits().defaultCandidate())
                        .thenComparing(device -> device.context().isHost()))
                .toList();
    }

    private List<String> details(Installed serving) {
        List<String> sentences = new ArrayList<>(serving.driver.limitations());
        for (D device : devices) {
            DeviceLostException lost = device.context().lost();
            if (lost != null && device.context().link().kind().equals(serving.kind)) {
                sentences.add(String.valueOf(lost.getMessage()));
            }
        }
        return sentences;
    }

    private static final class Installed {
        final Driver driver;
        final String kind;
        final AtomicReference<@Nullable Revision> revision = new AtomicReference<>();

        Installed(Driver driver, String kind) {
            this.driver = driver;
            this.kind = kind;
        }
    }
}
