package dev.hotbay.model.internal.deploy;

import dev.hotbay.core.Lease;
import dev.hotbay.core.Status;
import dev.hotbay.device.Device;
import dev.hotbay.model.Model;
import dev.hotbay.model.internal.serving.ModelRuntime;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a model for each deployed file. It watches them on a thread of its own, so that a long load holds up no bundle's
 * deployment, and so that it sees external data change, and an engine or a device arrive.
 */
public final class Deployments implements AutoCloseable {
    private static final Duration PAUSE = Duration.ofMillis(250);
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(10);

    private final ModelRuntime runtime;
    private final Supplier<Device> defaultDevice;
    private final Function<Model, Lease> publish;
    private final Set<Path> wanted = ConcurrentHashMap.newKeySet();
    private final Map<Path, Deployment> deployed = new ConcurrentHashMap<>();

    // Guarded by this.
    private @Nullable Thread watcher;
    private boolean closed;

    /**
     * Makes one with no file.
     *
     * @param publish registers a service until its result is closed
     */
    public Deployments(ModelRuntime runtime, Supplier<Device> defaultDevice, Function<Model, Lease> publish) {
        this.runtime = runtime;
        this.defaultDevice = defaultDevice;
        this.publish = publish;
    }

    public synchronized void add(Path file) {
        if (!closed) {
            wanted.add(file.toAbsolutePath());
            if (watcher == null) {
                watcher = PlatformThreads.start("hotbay-model-deploy", this::watch);
            }
        }
    }

    public void remove(Path file) {
        wanted.remove(file.toAbsolutePath());
    }

    /** The files that do not serve, and why. */
    public List<Status> status() {
        return deployed.values().stream()
                .flatMap(each -> each.status().stream())
                .toList();
    }

    @Override
    public void close() {
        Thread last;
        synchronized (this) {
            closed = true;
            wanted.clear();
            last = watcher;
        }
        if (last != null) {
            LockSupport.unpark(last);
            try {
                var _ = last.join(STOP_TIMEOUT);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void watch() {
        while (hasWork()) {
            wanted.forEach(
                    file -> deployed.computeIfAbsent(file, _ -> new Deployment(file, runtime, defaultDevice, publish)));
            deployed.forEach((file, deployment) -> {
                if (wanted.contains(file)) {
                    deployment.look();
                } else {
                    deployed.remove(file);
                    deployment.close();
                }
            });
            if (!wanted.isEmpty()) {
                LockSupport.parkNanos(PAUSE.toNanos());
            }
        }
    }

    private synchronized boolean hasWork() {
        if (wanted.isEmpty() && deployed.isEmpty()) {
            watcher = null;
        }
        return watcher != null;
    }
}
