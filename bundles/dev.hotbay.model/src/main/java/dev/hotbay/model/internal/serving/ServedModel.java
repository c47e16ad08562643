package dev.hotbay.model.internal.serving;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.core.WaitTimeoutException;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.ModelOptions;
import dev.hotbay.model.ModelStats;
import dev.hotbay.model.Outputs;
import dev.hotbay.model.TensorSpec;
import dev.hotbay.model.internal.engine.StartedEngine;
import dev.hotbay.model.internal.session.RunControl;
import dev.hotbay.model.internal.session.Signature;
import dev.hotbay.model.internal.snapshot.FileStamp;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An open model. Its owner has one lease on it, and so has each run and swap; the last to close unloads it. */
public final class ServedModel implements Model {
    private static final Logger LOG = LoggerFactory.getLogger(ServedModel.class);

    /** A time-out beyond this needs no clock. */
    private static final Duration NEVER = Duration.ofDays(365);

    private final ModelRuntime runtime;
    private final String name;
    private final Device device;
    private final ModelFigures figures;
    private final SessionSlot slot;
    private final Lease life;
    private volatile @Nullable Lease adopted;

    /** The end of the latest replacement. Guarded by this. */
    private CompletableFuture<?> swaps = CompletableFuture.allOf();

    ServedModel(ModelRuntime runtime, String name, Device device) {
        this.runtime = runtime;
        this.name = name;
        this.device = device;
        figures = new ModelFigures(name, device, runtime.counters());
        slot = new SessionSlot(runtime, device, figures);
        life = Lease.of(slot::close);
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public Device device() {
        return device;
    }

    @Override
    public List<TensorSpec> inputs() {
        return signature().inputs();
    }

    @Override
    public List<TensorSpec> outputs() {
        return signature().outputs();
    }

    @Override
    public ModelStats stats() {
        SessionSlot.Serving now = slot.serving();
        return figures.stats(name, now.number(), now.session());
    }

    @Override
    public Outputs run(Map<String, Tensor> inputs, Map<String, Tensor> outputs, Duration timeout) {
        checkTimeout(timeout);
        try (Lease _ = hold()) {
            return runNow(inputs, outputs, timeout, new RunControl());
        }
    }

    @Override
    public Outputs submit(Map<String, Tensor> inputs, Map<String, Tensor> outputs, Duration timeout) {
        try (Lease _ = hold();
                DeviceStream stream = runtime.host(device.scope()).newStream()) {
            return enqueue(stream, inputs, outputs, timeout);
        }
    }

    @Override
    public Outputs enqueue(
            DeviceStream stream, Map<String, Tensor> inputs, Map<String, Tensor> outputs, Duration timeout) {
        if (stream.isCapturing()) {
            throw new IllegalStateException(
                    "A run of the model " + figures.label()
                            + " cannot be captured, as its engine allocates and decides on the host. Queue it beside the graph.");
        }
        checkTimeout(timeout);
        Map<String, Tensor> given = Map.copyOf(inputs);
        Map<String, Tensor> own = Map.copyOf(outputs);
        signature().check(figures.label(), given, own);
        List<Leasable> held = new ArrayList<>();
        held.add(this::hold);
        given.values().forEach(tensor -> held.add(tensor.forReading()));
        own.values().forEach(tensor -> held.add(tensor.forWriting()));
        return QueuedOutputs.enqueue(stream, held, control -> runNow(given, own, timeout, control));
    }

    @Override
    public Completion replace(Path file) {
        return swapLater(file, null);
    }

    @Override
    public Completion replace(Path file, ModelOptions options) {
        Recipe recipe = Recipe.of(options);
        try {
            return swapLater(file, recipe);
        } catch (RuntimeException | Error e) {
            recipe.close();
            throw e;
        }
    }

    @Override
    public void close() {
        runtime.forget(this);
        Lease inScope = adopted;
        if (inScope != null) {
            inScope.close();
        }
        life.close();
    }

    @Override
    public String toString() {
        return "model " + figures.label();
    }

    public boolean isOpen() {
        return life.isOpen();
    }

    /** The files that the serving generation was read from, as they were then. */
    public List<FileStamp> originals() {
        return slot.serving().generation().snapshot().originals();
    }

    /** Whether it is open, or a run or a swap has yet to end. */
    boolean isInUse() {
        return life.holders() > 0;
    }

    void open(Path file, ModelOptions options, Runnable list) {
        try (Recipe recipe = Recipe.of(options)) {
            slot.switchTo(file, recipe);
        }
        list.run();
        adopted = device.scope().adopt(this);
    }

    /** Says why, if the engine cannot serve this model. */
    Optional<String> moveTo(String kind, StartedEngine engine) {
        try {
            slot.moveTo(kind, engine);
            return Optional.empty();
        } catch (RuntimeException | LinkageError e) {
            return Optional.of(e instanceof ModelException ? String.valueOf(e.getMessage()) : e + ".");
        }
    }

    private Outputs runNow(Map<String, Tensor> inputs, Map<String, Tensor> own, Duration timeout, RunControl control) {
        var event = new RunEvent();
        event.begin();
        Future<?> alarm = timeout.compareTo(NEVER) < 0 ? runtime.after(timeout, () -> timeOut(control, timeout)) : null;
        boolean succeeded = false;
        try {
            // An upcall that blocks would pin a virtual thread's carrier, so those hand the run over.
            Outputs outputs = PlatformThreads.isCurrent()
                    ? slot.run(inputs, own, control)
                    : runtime.threads().handOff(() -> slot.run(inputs, own, control));
            succeeded = true;
            return outputs;
        } finally {
            if (alarm != null) {
                alarm.cancel(false);
            }
            figures.ran(succeeded);
            event.report(this, succeeded);
        }
    }

    private void timeOut(RunControl control, Duration timeout) {
        control.stop(new WaitTimeoutException(
                "A run of the model %s was stopped at its time-out of %d ms. Allow it longer, or give it less."
                        .formatted(figures.label(), timeout.toMillis())));
    }

    /** Takes the recipe over. Without one, it uses that of the generation which serves by then. */
    private synchronized Completion swapLater(Path file, @Nullable Recipe recipe) {
        Objects.requireNonNull(file, "file");
        Lease held = hold();
        CompletableFuture<?> swap = swaps.handleAsync(
                (_, _) -> {
                    try (held;
                            Recipe used = recipe != null
                                    ? recipe
                                    : slot.serving().generation().recipe().share()) {
                        swap(file, used);
                    }
                    return file;
                },
                task -> PlatformThreads.start("hotbay-model-swap", task));
        // The failure is not kept, as its stack trace refers to the engine's classes.
        swaps = swap.handle((_, _) -> file);
        return Completion.of(swap);
    }

    private void swap(Path file, Recipe recipe) {
        hold().close(); // It may have been closed while this swap was waiting.
        try {
            slot.switchTo(file, recipe);
            figures.setProblem(null);
            LOG.debug("The model {} now serves {}", figures.label(), file);
        } catch (RuntimeException e) {
            figures.setProblem(e.getMessage());
            throw e;
        }
    }

    private Signature signature() {
        return slot.serving().session().signature();
    }

    private Lease hold() {
        try {
            return life.share();
        } catch (IllegalStateException e) {
            throw new IllegalStateException("The model " + figures.label() + " is closed.", e);
        }
    }

    private static void checkTimeout(Duration timeout) {
        if (!timeout.isPositive()) {
            throw new IllegalArgumentException("A run's time-out must be above zero, but was " + timeout + ".");
        }
    }
}
