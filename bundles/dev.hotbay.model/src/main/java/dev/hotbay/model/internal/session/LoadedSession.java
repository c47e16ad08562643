package dev.hotbay.model.internal.session;

import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.Outputs;
import dev.hotbay.model.internal.engine.StartedEngine;
import dev.hotbay.model.internal.pressure.Resident;
import dev.hotbay.model.internal.pressure.Residents;
import dev.hotbay.model.spi.Engine;
import dev.hotbay.model.spi.Runner;
import dev.hotbay.model.spi.Session;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A model in an engine. It is loading, then serving, then retired, and is unloaded when the last lease on it closes: its
 * own, which retiring closes, or a run's. Once unloaded it refers to nothing of the engine.
 */
public final class LoadedSession implements Resident {
    private static final Logger LOG = LoggerFactory.getLogger(LoadedSession.class);

    private final SessionOwner owner;
    private final Placement placement;
    private final Residents residents;
    private final boolean evictable;
    private final SessionMemory memory;
    private final Lease own;

    /** Closed last first. Only loading adds to it, and only unloading takes from it. */
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();

    // Guarded by this.
    private final Deque<Runner> idleRunners = new ArrayDeque<>();
    private final List<RunControl> running = new ArrayList<>();

    private volatile @Nullable StartedEngine engine;
    private volatile @Nullable Session session;
    private volatile @Nullable SessionStream stream;
    private volatile Signature signature = new Signature(List.of(), List.of());
    private volatile Slab.@Nullable Plan slabPlan;
    private volatile boolean unloaded;
    private volatile long lastUsed = System.nanoTime();

    public LoadedSession(
            SessionOwner owner, Placement placement, Residents residents, boolean evictable, PlatformThreads threads) {
        this.owner = owner;
        this.placement = placement;
        this.residents = residents;
        this.evictable = evictable;
        memory = new SessionMemory(placement, this::awaitRoom);
        own = Lease.of(() -> {
            if (placement.compute().isHost()) {
                threads.run(this::unload);
            } else {
                var _ = placement.compute().releaseForeign(this::unload);
            }
        });
    }

    /**
     * Loads it.
     *
     * @param hold keeps the source valid; this takes it over
     * @param control ends a wait for room
     * @return a lease for the caller's first run
     */
    public Lease load(StartedEngine on, SessionSource source, Lease hold, RunControl control) {
        Lease first = own.share();
        resources.push(hold);
        try {
            StartedEngine held = on.share();
            resources.push(held);
            engine = held;
            residents.add(this);
            resources.push(held.whenRetired(this::retire));
            resources.push(memory::close);
            open(held.engine(), source, control);
            lastUsed = System.nanoTime();
            return first;
        } catch (RuntimeException | Error e) {
            retire();
            first.close();
            throw e;
        }
    }

    /** A lease for one run; null once it is retired. */
    public @Nullable Lease enter() {
        try {
            return own.isOpen() ? own.share() : null;
        } catch (IllegalStateException retiredMeanwhile) {
            return null;
        }
    }

    /** Runs it on this platform thread, for a caller who has a lease. */
    public Outputs run(Map<String, Tensor> inputs, Map<String, Tensor> outputs, RunControl control) {
        signature.check(owner.label(), inputs, outputs);
        try (RunBinding binding = new RunBinding(this, control)) {
            binding.bind(inputs, outputs);
            SessionStream queue = stream;
            if (queue == null) {
                compute(binding, control);
                return binding.deliver(outputs);
            }
            return queue.run(() -> compute(binding, control), () -> binding.deliver(outputs));
        } finally {
            lastUsed = System.nanoTime();
        }
    }

    /** Allocates a dense tensor in the model's scope. */
    public Tensor allocate(Device device, Layout layout, RunControl control) {
        return memory.charged(() -> device.allocate(layout.dataType(), layout.shape()), layout.byteSize(), control);
    }

    public Signature signature() {
        return signature;
    }

    public Placement placement() {
        return placement;
    }

    /** Null once it is unloaded. */
    public @Nullable StartedEngine engine() {
        return engine;
    }

    public long bytes() {
        return memory.bytes();
    }

    public void retire() {
        own.close();
    }

    public void stopRuns(Supplier<RuntimeException> reason) {
        runsGoingOn().forEach(control -> control.stop(reason.get()));
    }

    @Override
    public Scope scope() {
        return placement.model().scope();
    }

    @Override
    public String device() {
        return placement.compute().id();
    }

    @Override
    public boolean isEvictable() {
        return evictable && own.isOpen();
    }

    @Override
    public boolean isIdle() {
        return own.holders() == 1;
    }

    @Override
    public boolean isUnloading() {
        return own.holders() == 0;
    }

    @Override
    public boolean isRetired() {
        return !own.isOpen();
    }

    @Override
    public long lastUsed() {
        return lastUsed;
    }

    @Override
    public void evict() {
        if (own.isOpen()) {
            owner.evicted();
            retire();
        }
    }

    @Override
    public boolean isUnloaded() {
        return unloaded;
    }

    SessionMemory memory() {
        return memory;
    }

    Slab.@Nullable Plan slabPlan() {
        return slabPlan;
    }

    void setSlabPlan(Slab.Plan plan) {
        slabPlan = plan;
    }

    void noteStaging(Tensor tensor) {
        owner.staged(tensor);
    }

    private void open(Engine by, SessionSource source, RunControl control) {
        SessionStream queue = placement.compute().isHost() ? null : new SessionStream(placement, memory);
        if (queue != null) {
            resources.push(queue);
            stream = queue;
        }
        var spec = new SessionSetup(this, source, queue == null ? 0 : queue.handle(), control);
        resources.push(spec);
        spec.bindWeights();
        try {
            if (queue == null) {
                session = by.open(spec);
            } else {
                queue.run(() -> session = by.open(spec), () -> spec);
            }
        } finally {
            spec.endLoading(); // A shortage is the true cause of whatever the engine threw.
        }
        Session opened = Objects.requireNonNull(session);
        signature = new Signature(opened.inputs(), opened.outputs());
        spec.keepWeights(opened.weightsInUse());
    }

    /** Waits for a busy model to give way, or else for this one's other runs, and says whether to try again. */
    private boolean awaitRoom(RunControl control) {
        if (residents.awaitRoom(this, control::mayWait)) {
            return true;
        }
        List<RunControl> others =
                runsGoingOn().stream().filter(each -> !each.equals(control)).toList();
        return !others.isEmpty()
                && control.takeWaitForOtherRuns()
                && Residents.awaitBusy(() -> Collections.disjoint(others, runsGoingOn()), control::mayWait);
    }

    private void compute(RunBinding binding, RunControl control) {
        Runner runner = takeRunner(control);
        RuntimeException failure = null;
        RuntimeException cancelled;
        try {
            control.attach(runner);
            runner.run(binding);
        } catch (ModelException e) {
            failure = new ModelException("A run of the model " + owner.label() + " failed. " + e.getMessage(), e);
        } catch (RuntimeException e) {
            failure = e;
        } finally {
            cancelled = giveBack(runner, control);
        }
        if (cancelled != null) {
            throw cancelled;
        }
        if (failure != null) {
            throw failure;
        }
    }

    private Runner takeRunner(RunControl control) {
        synchronized (this) {
            Runner idle = idleRunners.poll();
            if (idle != null) {
                running.add(control);
                return idle;
            }
        }
        Runner made = Objects.requireNonNull(session).newRunner();
        synchronized (this) {
            running.add(control);
        }
        return made;
    }

    private @Nullable RuntimeException giveBack(Runner runner, RunControl control) {
        RuntimeException cancelled;
        synchronized (this) {
            running.remove(control);
            cancelled = control.detach();
            if (cancelled == null) {
                idleRunners.push(runner);
            }
        }
        if (cancelled != null) {
            closeLogged(runner);
        }
        return cancelled;
    }

    synchronized void failRuns(RuntimeException reason) {
        running.forEach(control -> control.failAttempt(reason));
    }

    private synchronized List<RunControl> runsGoingOn() {
        return List.copyOf(running);
    }

    private void unload() {
        List<Runner> runners;
        synchronized (this) {
            runners = List.copyOf(idleRunners);
            idleRunners.clear();
        }
        runners.forEach(this::closeLogged);
        Session open = session;
        session = null;
        if (open != null) {
            closeLogged(open);
        }
        engine = null;
        while (!resources.isEmpty()) {
            closeLogged(resources.pop());
        }
        residents.remove(this);
        unloaded = true;
    }

    private void closeLogged(AutoCloseable resource) {
        try {
            resource.close();
        } catch (Exception | LinkageError e) {
            LOG.warn("A part of the model {} could not be closed", owner.label(), e);
        }
    }
}
