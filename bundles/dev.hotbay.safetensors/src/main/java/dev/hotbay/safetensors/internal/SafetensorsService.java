package dev.hotbay.safetensors.internal;

import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.Progress;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.collective.Communicator;
import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.safetensors.internal.format.HeaderReader;
import dev.hotbay.safetensors.internal.load.Loader;
import dev.hotbay.safetensors.internal.load.OpenCheckpoint;
import dev.hotbay.safetensors.internal.load.SharedLoad;
import dev.hotbay.safetensors.internal.shard.Shards;
import dev.hotbay.safetensors.internal.transfer.Saver;
import dev.hotbay.safetensors.internal.weights.Attachment;
import dev.hotbay.safetensors.internal.weights.LoadedWeights;
import dev.hotbay.safetensors.internal.weights.PendingWeights;
import dev.hotbay.shared.concurrent.PlatformThreads;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageFile;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;

/** The checkpoint service. */
@Component(service = Checkpoints.class)
public final class SafetensorsService implements Checkpoints, AutoCloseable {
    /** How long stopping waits for loads in the background. One that takes longer goes on by itself. */
    private static final long STOP_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final Storage storage;
    private final Scopes scopes;
    private final Loader loader;
    private final Set<Thread> loaders = ConcurrentHashMap.newKeySet();
    private volatile boolean stopped;

    @Activate
    public SafetensorsService(@Reference Storage storage, @Reference Scopes scopes) {
        this.storage = storage;
        this.scopes = scopes;
        this.loader = new Loader(scopes);
        prepare();
    }

    @Override
    public Checkpoint open(Path path, Device device) {
        checkRunning();
        return new OpenCheckpoint(Shards.open(storage, device.scope(), path), device, loader);
    }

    @Override
    public Weights load(Path path, Device device, LoadPlan plan, Progress progress) {
        checkRunning();
        return loadNow(path, device, plan, progress);
    }

    @Override
    public Weights loadAsync(Path path, Device device, LoadPlan plan, Progress progress) {
        checkRunning();
        var loading = new PendingWeights();
        Thread thread = PlatformThreads.factory("hotbay-checkpoint-load").newThread(() -> {
            loading.run(watched -> loadNow(path, device, plan, watched), progress);
            loaders.remove(Thread.currentThread());
        });
        loaders.add(thread);
        thread.start();
        return loading;
    }

    @Override
    public Weights loadShared(Path path, Communicator ranks, Progress progress) {
        if (ranks.size() == 1) {
            return load(path, ranks.device(), progress);
        }
        checkRunning();
        var event = new CheckpointEvent();
        event.begin();
        try (var shared = new SharedLoad(path, ranks)) {
            return event.loaded(path, ranks.device(), shared.run(storage, progress));
        }
    }

    @Override
    public Weights attach(String name, Device device) {
        checkRunning();
        return Attachment.attach(name, device);
    }

    @Override
    public void save(Path path, Map<String, Tensor> tensors, Map<String, String> metadata, Progress progress) {
        checkRunning();
        Saver.save(storage, scopes.own(), path, tensors, metadata, progress);
    }

    @Deactivate
    @Override
    public void close() {
        stopped = true;
        long deadline = System.nanoTime() + STOP_TIMEOUT_NANOS;
        try {
            for (Thread thread : loaders) {
                TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Links the system calls and loads the parser when the service is first got, so that the first load need not. */
    private void prepare() {
        HeaderReader.prepare();
        try (StorageFile nothing = storage.open(Path.of("/dev/null"), Storage.Mode.READ, scopes.own())) {
            nothing.readFully(0, MemorySegment.ofArray(new byte[0]));
        } catch (RuntimeException ignored) {
            // If it matters, the first real use meets the same fault and reports it.
        }
    }

    private LoadedWeights loadNow(Path path, Device device, LoadPlan plan, Progress progress) {
        var event = new CheckpointEvent();
        event.begin();
        try (Shards shards = Shards.open(storage, device.scope(), path)) {
            shards.warnIfPartial();
            return event.loaded(path, device, loader.load(shards, plan, device, progress));
        }
    }

    private void checkRunning() {
        if (stopped) {
            throw new DriverGoneException("The safetensors bundle has stopped. Start it, and get the service again.");
        }
    }
}
