package dev.hotbay.model.internal.serving;

import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.Metric;
import dev.hotbay.core.MetricSource;
import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.model.ModelOptions;
import dev.hotbay.model.ModelStats;
import dev.hotbay.model.Models;
import dev.hotbay.model.internal.engine.Engines;
import dev.hotbay.model.internal.engine.StartedEngine;
import dev.hotbay.model.internal.pressure.Resident;
import dev.hotbay.model.internal.pressure.Residents;
import dev.hotbay.model.internal.session.LoadedSession;
import dev.hotbay.model.internal.session.Placement;
import dev.hotbay.model.internal.snapshot.SnapshotFolders;
import dev.hotbay.model.spi.Engine;
import dev.hotbay.shared.concurrent.Backoff;
import dev.hotbay.shared.concurrent.PlatformThreads;
import dev.hotbay.shared.metric.Counters;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.osgi.framework.Version;

/** The open models and the engines that run them. */
public final class ModelRuntime implements Models, StatusSource, MetricSource, AutoCloseable {
    private static final Duration LAST_RUNS = Duration.ofSeconds(5);

    private final Devices devices;
    private final Scopes scopes;
    private final Residents residents = new Residents();
    private final Engines engines = new Engines(new Takeover());
    private final Counters counters = new Counters();
    private final List<ServedModel> models = new CopyOnWriteArrayList<>();
    private final PlatformThreads threads = new PlatformThreads(
            "hotbay-model", Math.max(4, 2 * Runtime.getRuntime().availableProcessors()));
    private final ScheduledThreadPoolExecutor clock =
            new ScheduledThreadPoolExecutor(1, PlatformThreads.factory("hotbay-model-clock"));
    private volatile SnapshotFolders folders;
    private volatile boolean closed;

    public ModelRuntime(Devices devices, Scopes scopes, SnapshotFolders folders) {
        this.devices = devices;
        this.scopes = scopes;
        this.folders = folders;
        clock.setRemoveOnCancelPolicy(true);
        clock.setKeepAliveTime(1, TimeUnit.SECONDS);
        clock.allowCoreThreadTimeOut(true);
    }

    public void setFolders(SnapshotFolders folders) {
        this.folders = folders;
    }

    public void addEngine(Engine engine, Version version) {
        threads.run(() -> engines.add(engine, version));
    }

    public void removeEngine(Engine engine) {
        threads.run(() -> engines.remove(engine));
    }

    @Override
    public ServedModel open(Path file, Device device, ModelOptions options) {
        checkRunning();
        ServedModel model = new ServedModel(this, options.name().orElseGet(() -> stem(file)), device);
        try {
            threads.run(() -> model.open(file, options, () -> models.add(model)));
            checkRunning();
            return model;
        } catch (RuntimeException | Error e) {
            model.close();
            throw e;
        }
    }

    @Override
    public List<ModelStats> list() {
        return models.stream().map(ServedModel::stats).toList();
    }

    @Override
    public boolean hasRefused(Object provider) {
        return engines.hasRefused(provider);
    }

    @Override
    public List<Status> status() {
        return threads.call(engines::status);
    }

    @Override
    public void rescan() {
        threads.run(engines::rescan);
    }

    @Override
    public List<Metric> metrics() {
        List<Metric> all = new ArrayList<>(counters.metrics());
        Map<Map<String, String>, List<ModelStats>> byTags = list().stream()
                .collect(Collectors.groupingBy(model -> Map.of("model", model.name(), "device", model.device())));
        byTags.forEach((tags, alike) -> {
            all.add(new Metric("hotbay.model.runs", tags, true, sum(alike, ModelStats::runs)));
            all.add(new Metric("hotbay.model.swaps", tags, true, sum(alike, each -> each.generation() - 1)));
            all.add(new Metric("hotbay.model.evictions", tags, true, sum(alike, ModelStats::evictions)));
            all.add(new Metric("hotbay.model.bytes", tags, false, sum(alike, ModelStats::bytes)));
        });
        return all;
    }

    @Override
    public void close() {
        closed = true;
        List<ServedModel> open = List.copyOf(models);
        open.forEach(ServedModel::close);
        // A run that was accepted may not have reached its engine yet, which leaves next.
        var _ = Backoff.SLEEPING.until(() -> open.stream().noneMatch(ServedModel::isInUse), LAST_RUNS);
        engines.close();
        threads.stop();
    }

    /** A file's name without its extension. */
    public static String stem(Path file) {
        String name = String.valueOf(file.getFileName());
        int dot = name.lastIndexOf('.');
        return dot > 0 ? name.substring(0, dot) : name;
    }

    Device host(Scope scope) {
        return devices.find(new DlDevice(DlDevice.CPU, 0))
                .orElseThrow(() -> new UnavailableException(
                        "A model needs the host device too. Start the bundle dev.hotbay.driver.host."))
                .in(scope);
    }

    Placement place(Device device, Engine engine) {
        Device host = device.isHost() ? device : host(device.scope());
        return new Placement(
                device, device.isHost() || engine.bindsDirectly(device) ? device : host, host, scopes.own());
    }

    Future<?> after(Duration delay, Runnable action) {
        return clock.schedule(action, delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    void forget(ServedModel model) {
        models.remove(model);
    }

    Engines engines() {
        return engines;
    }

    Residents residents() {
        return residents;
    }

    PlatformThreads threads() {
        return threads;
    }

    Counters counters() {
        return counters;
    }

    SnapshotFolders folders() {
        return folders;
    }

    private static long sum(List<ModelStats> alike, Function<ModelStats, Long> figure) {
        return alike.stream().mapToLong(figure::apply).sum();
    }

    private void checkRunning() {
        if (closed) {
            throw new DriverGoneException("The model bundle has stopped. Start it, and get the service again.");
        }
    }

    private final class Takeover implements Engines.Users {
        @Override
        public Optional<String> moveTo(String kind, StartedEngine engine) {
            List<String> failures = new ArrayList<>();
            models.forEach(model -> model.moveTo(kind, engine).ifPresent(failures::add));
            return failures.stream().findFirst();
        }

        @Override
        public void cancelRunsOn(Engine engine) {
            for (Resident resident : residents.all()) {
                if (resident instanceof LoadedSession session) {
                    StartedEngine used = session.engine();
                    if (used != null && used.engine().equals(engine)) {
                        session.stopRuns(() -> new DriverGoneException(
                                "The run was stopped, as its engine is leaving. Run the model again."));
                    }
                }
            }
        }
    }
}
