package dev.hotbay.device.internal;

import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.spi.Driver;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Version;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides which installed revision of each driver serves: the newest that works and reads the handles in use. */
final class Drivers implements StatusSource {
    private static final Logger LOG = LoggerFactory.getLogger(Drivers.class);

    /** Learns of devices. One that is leaving still works while the listener runs. */
    interface Listener {
        void arrived(DeviceCore device);

        void leaving(DeviceCore device);
    }

    private final DeviceRuntime runtime;
    private final Listener listener;
    private final List<Installed> installed = new CopyOnWriteArrayList<>();
    private final Map<String, DriverStack> stacks = new TreeMap<>();
    private volatile List<DeviceCore> devices = List.of();

    Drivers(DeviceRuntime runtime, Listener listener) {
        this.runtime = runtime;
        this.listener = listener;
    }

    /** Accelerators first. */
    List<DeviceCore> devices() {
        return devices;
    }

    synchronized void add(Driver driver, Version version) {
        Installed candidate = new Installed(driver, driver.kind(), version);
        installed.add(candidate);
        choose(candidate.kind);
    }

    /** Returns when the driver's classes are no longer needed, or after a bounded wait. */
    void remove(Driver driver) {
        Installed gone;
        DriverStack leaving = null;
        synchronized (this) {
            gone = installed.stream()
                    .filter(each -> each.is(driver))
                    .findFirst()
                    .orElse(null);
            if (gone == null) {
                return;
            }
            installed.remove(gone);
            if (gone.serving && newestFirst(gone.kind).stream().noneMatch(this::tryToServe)) {
                leaving = stacks.remove(gone.kind);
                listDevices();
            }
        }
        if (leaving != null) {
            leaving.devices.forEach(listener::leaving);
            leaving.leave();
            rescan(gone.kind); // A revision that could not take over can start afresh.
        } else if (gone.revision != null) {
            DriverStack.drain(gone.revision);
        }
    }

    void removeAll() {
        // Those on standby first, so that none takes over only to leave.
        installed.stream()
                .sorted(Comparator.comparing(each -> each.serving))
                .toList()
                .forEach(each -> remove(each.driver));
    }

    @Override
    public void rescan() {
        installed.stream().map(each -> each.kind).distinct().forEach(this::rescan);
    }

    @Override
    public List<Status> status() {
        return installed.stream()
                .map(each -> each.kind)
                .distinct()
                .sorted()
                .map(this::status)
                .toList();
    }

    synchronized void rescan(String kind) {
        newestFirst(kind).forEach(each -> each.refusal = null);
        choose(kind);
    }

    private void choose(String kind) {
        for (Installed candidate : newestFirst(kind)) {
            if (candidate.serving || (candidate.refusal == null && tryToServe(candidate))) {
                return;
            }
        }
    }

    private boolean tryToServe(Installed candidate) {
        DriverStack running = stacks.get(candidate.kind);
        Revision revision;
        try {
            revision = runtime.background.onPlatformThread(() -> open(candidate, running));
        } catch (RuntimeException | LinkageError e) {
            candidate.refusal = e.getMessage() != null ? e.getMessage() : e.toString();
            if (running != null) {
                LOG.warn("The {} driver {} cannot take over. {}", candidate.kind, candidate.version, candidate.refusal);
            }
            return false;
        }
        candidate.revision = revision;
        candidate.refusal = null;
        newestFirst(candidate.kind).forEach(each -> each.serving = each == candidate);
        if (running != null) {
            LOG.info("The {} driver {} has taken over.", candidate.kind, candidate.version);
        } else {
            DriverStack stack = new DriverStack(runtime, candidate.kind, revision);
            stacks.put(candidate.kind, stack);
            listDevices();
            stack.devices.forEach(listener::arrived);
        }
        return true;
    }

    private static Revision open(Installed candidate, @Nullable DriverStack running) {
        Revision revision = candidate.revision != null ? candidate.revision : new Revision(candidate.driver);
        if (running != null) {
            running.handOverTo(revision);
        }
        return revision;
    }

    private void listDevices() {
        devices = stacks.values().stream()
                .flatMap(stack -> stack.devices.stream())
                .sorted(Comparator.comparing(device -> device.host))
                .toList();
    }

    private List<Installed> newestFirst(String kind) {
        return installed.stream()
                .filter(each -> each.kind.equals(kind))
                .sorted(Comparator.comparing((Installed each) -> each.version)
                        .thenComparing(each -> each.serving)
                        .reversed())
                .toList();
    }

    private Status status(String kind) {
        List<Installed> revisions = newestFirst(kind);
        boolean available = revisions.stream().anyMatch(each -> each.serving);
        List<String> sentences = new ArrayList<>();
        for (Installed each : revisions) {
            String name = "Revision " + each.version;
            String refusal = each.refusal;
            if (each.serving) {
                sentences.addFirst(name + " is serving.");
                sentences.addAll(each.driver.limitations());
            } else if (refusal == null) {
                sentences.add(name + " is on standby.");
            } else {
                sentences.add(available ? name + " was refused. " + refusal : refusal);
            }
        }
        for (DeviceCore device : devices) {
            DeviceLostException lost = device.context.lost();
            if (lost != null && device.context.link.kind.equals(kind)) {
                sentences.add(String.valueOf(lost.getMessage()));
            }
        }
        return new Status(
                "driver",
                kind,
                available,
                String.join(" ", sentences.stream().distinct().toList()));
    }

    private static final class Installed {
        final Driver driver;
        final String kind;
        final Version version;

        @Nullable
        Revision revision;

        volatile @Nullable String refusal;
        volatile boolean serving;

        Installed(Driver driver, String kind, Version version) {
            this.driver = driver;
            this.kind = kind;
            this.version = version;
        }

        boolean is(Driver other) {
            return driver.equals(other);
        }
    }
}
