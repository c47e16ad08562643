package dev.hotbay.model.internal.serving;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Lease;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.Outputs;
import dev.hotbay.model.internal.engine.StartedEngine;
import dev.hotbay.model.internal.pressure.Budget;
import dev.hotbay.model.internal.pressure.Waiting;
import dev.hotbay.model.internal.session.LoadedSession;
import dev.hotbay.model.internal.session.RunControl;
import dev.hotbay.shared.text.Text;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Future;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Which generation of a model serves and in which session, and the four ways of loading one. Platform threads only. */
final class SessionSlot {
    private static final Duration LONGEST_GUESSED_RUN = Duration.ofSeconds(30);

    private final ModelRuntime runtime;
    private final Device device;
    private final ModelFigures figures;
    private final Budget.Member budget;
    private final ReentrantLock reloading = new ReentrantLock();

    /** Written under the monitor. It is null only until the model has been opened. */
    private volatile @Nullable Serving serving;

    private volatile Map<String, Layout> seenShapes = Map.of();
    private volatile boolean reloadFailed;
    private boolean closed;

    SessionSlot(ModelRuntime runtime, Device device, ModelFigures figures) {
        this.runtime = runtime;
        this.device = device;
        this.figures = figures;
        budget = runtime.residents().join(device.scope());
    }

    Serving serving() {
        return Objects.requireNonNull(serving);
    }

    /** Runs the model, which it first brings back if need be. */
    Outputs run(Map<String, Tensor> inputs, Map<String, Tensor> outputs, RunControl control) {
        Entered entered = enter(control);
        try (entered) {
            Outputs result = entered.session.run(inputs, outputs, control);
            if (seenShapes.isEmpty()) {
                seenShapes = WarmUp.layoutsOf(inputs);
            }
            return result;
        } catch (QuotaExceededException e) {
            // Other runs may hold the room, or have just done so. In the scope's turn this one can wait for them.
            return inTurn(control, () -> {
                try (Entered again = enter(control)) {
                    return again.session.run(inputs, outputs, control);
                }
            });
        }
    }

    /** Loads the first generation or the next, and switches to it. */
    void switchTo(Path file, Recipe recipe) {
        boolean first = serving == null;
        String name = String.valueOf(file.getFileName());
        String extension = name.substring(name.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT);
        try (StartedEngine engine = runtime.engines().acquire(runtime.engines().kindOf(extension))) {
            Generation next = Generation.of(file, engine, recipe, runtime.folders());
            try {
                var control = new RunControl();
                Serving old = inTurn(control, () -> {
                    try (Entered loaded = load(next, engine, first ? "open" : "replace", control)) {
                        warm(loaded.session, next, !first, control);
                        return install(next, loaded.session);
                    }
                });
                if (old != null) {
                    old.end();
                }
            } catch (RuntimeException | Error e) {
                next.lease().close();
                throw e;
            }
        } catch (ModelException e) {
            throw inContext(file, e);
        }
    }

    /** Loads the model on another engine beside its session, unless it can wait for its next run. */
    void moveTo(String kind, StartedEngine engine) {
        Serving now = serving();
        StartedEngine used = now.session.isRetired() ? null : now.session.engine();
        Generation generation = now.generation;
        if (!generation.kind().equals(kind)
                || (used == null ? generation.recipe().evictable() : used.isSameAs(engine))) {
            return;
        }
        try {
            var control = new RunControl();
            inTurn(control, () -> {
                try (Entered loaded = load(generation, engine, "upgrade", control)) {
                    warm(loaded.session, generation, true, control);
                    return swapSession(generation, loaded.session);
                }
            });
        } catch (ModelException | IllegalArgumentException e) {
            throw inContext(generation.origin(), e);
        } catch (HotbayException | IllegalStateException e) {
            // It is short of memory, or was replaced meanwhile. Its next run loads it, once the old engine has gone.
        }
    }

    void close() {
        Serving last;
        synchronized (this) {
            closed = true;
            last = serving;
        }
        if (last != null) {
            last.end();
        }
        budget.close();
    }

    private Entered enter(RunControl control) {
        control.checkNotStopped();
        Entered entered = tryEnter();
        return entered != null
                ? entered
                : inTurn(control, () -> Waiting.holding(reloading, control::checkNotStopped, () -> reload(control)));
    }

    /** Does something that may wait for room, until it is stopped. */
    private <T> T inTurn(RunControl control, Supplier<T> action) {
        return budget.inTurn(control::checkNotStopped, () -> {
            boolean before = control.setPatient(budget.hasTurn());
            try {
                return action.get();
            } catch (QuotaExceededException e) {
                control.checkNotStopped();
                throw e;
            } finally {
                control.setPatient(before);
            }
        });
    }

    /** Null if it is evicted. A swap retires a session only after its successor serves. */
    private @Nullable Entered tryEnter() {
        while (true) {
            Serving now = serving();
            Lease lease = now.session.enter();
            if (lease != null) {
                return new Entered(now.session, lease);
            }
            if (now.equals(serving)) {
                return null;
            }
        }
    }

    private Entered reload(RunControl control) {
        Entered entered = tryEnter();
        while (entered == null) {
            Generation generation = serving().generation;
            try (StartedEngine engine = runtime.engines().acquire(generation.kind())) {
                entered = load(generation, engine, "reload", control);
                var _ = swapSession(generation, entered.session);
            } catch (RuntimeException e) {
                control.checkNotStopped(); // That is no fault of the model's.
                if (generation.equals(serving().generation)) {
                    RuntimeException failure = e instanceof ModelException ? inContext(generation.origin(), e) : e;
                    reloadFailed = true;
                    figures.setProblem(failure.getMessage());
                    throw failure;
                }
                entered = tryEnter(); // It was replaced meanwhile.
            }
        }
        return entered;
    }

    private Entered load(Generation generation, StartedEngine engine, String reason, RunControl control) {
        var event = new LoadEvent();
        event.begin();
        var session = new LoadedSession(
                figures,
                runtime.place(device, engine.engine()),
                runtime.residents(),
                generation.recipe().evictable(),
                runtime.threads());
        Lease lease =
                session.load(engine, generation.source(), generation.lease().share(), control);
        event.report(figures.label(), engine, reason, session.bytes());
        return new Entered(session, lease);
    }

    private void warm(LoadedSession session, Generation generation, boolean mayGuess, RunControl control) {
        WarmUp given = generation.recipe().warmUp();
        try {
            if (given != null) {
                given.run(session, control);
            } else if (mayGuess) {
                warmByGuess(session);
            }
        } catch (RuntimeException | Error e) {
            session.retire();
            throw e;
        }
    }

    private void warmByGuess(LoadedSession session) {
        RunControl control = new RunControl();
        Future<?> alarm = runtime.after(LONGEST_GUESSED_RUN, () -> control.stop(new CancellationException()));
        try {
            WarmUp.guess(session.signature(), seenShapes).ifPresent(guess -> guess.run(session, control));
        } catch (HotbayException | IllegalArgumentException | CancellationException e) {
            // A sound model may refuse a request that was made up.
        } finally {
            alarm.cancel(false);
        }
    }

    /** Gives what served before. */
    private @Nullable Serving install(Generation generation, LoadedSession session) {
        synchronized (this) {
            if (!closed) {
                Serving old = serving;
                serving = new Serving(generation, old == null ? 1 : old.number + 1, session);
                return old;
            }
        }
        session.retire();
        throw new IllegalStateException("The model " + figures.label() + " is closed.");
    }

    /** Has a session serve, unless its generation has been replaced, and retires the other. */
    private boolean swapSession(Generation generation, LoadedSession session) {
        LoadedSession spare = session;
        synchronized (this) {
            Serving now = serving();
            if (!closed && now.generation.equals(generation)) {
                serving = new Serving(generation, now.number, session);
                spare = now.session;
            }
        }
        spare.retire();
        if (reloadFailed) {
            reloadFailed = false;
            figures.setProblem(null);
        }
        return spare != session;
    }

    private static ModelException inContext(Path file, RuntimeException e) {
        return new ModelException(
                "Cannot load the model " + Text.printable(file.toString()) + ". " + e.getMessage(), e);
    }

    /** What serves. Its session is retired while the model is evicted. */
    record Serving(Generation generation, long number, LoadedSession session) {
        void end() {
            session.retire();
            generation.lease().close();
        }
    }

    private record Entered(LoadedSession session, Lease lease) implements AutoCloseable {
        @Override
        public void close() {
            lease.close();
        }
    }
}
