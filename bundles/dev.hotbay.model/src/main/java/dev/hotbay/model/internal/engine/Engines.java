package dev.hotbay.model.internal.engine;

import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.Status;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.model.spi.Engine;
import dev.hotbay.shared.leaving.LeavingBundles;
import dev.hotbay.shared.revision.Revisions;
import dev.hotbay.shared.revision.Revisions.Candidate;
import dev.hotbay.shared.text.Text;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.Version;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The installed engines. None is started before a model or a status needs it, so that Hotbay starts no slower for them.
 * Call it on platform threads only.
 *
 * <p>{@code changes} is held for a whole takeover. The monitor guards only the choice, so runs never wait for the former.
 */
public final class Engines {
    private static final Logger LOG = LoggerFactory.getLogger(Engines.class);
    private static final String ROLE = "engine";

    /** Updating a bundle stops the old revision before it starts the new. Runs wait this long for that. */
    private static final Duration UPDATE_GAP = Duration.ofSeconds(5);

    private static final Duration DRAIN = Duration.ofSeconds(15);

    private final Users users;
    private final Object changes = new Object();
    private final Map<String, StartedEngine> serving = new ConcurrentHashMap<>();
    private final Revisions<EngineRevision> revisions =
            new Revisions<>(revision -> serving.values().stream().anyMatch(started -> started.revision() == revision));

    /** For each kind that was serving and has no engine now, when that left. */
    private final Map<String, Long> leftAt = new HashMap<>();

    private boolean closed;

    public Engines(Users users) {
        this.users = users;
    }

    public void add(Engine engine, Version version) {
        synchronized (changes) {
            synchronized (this) {
                revisions.add(new EngineRevision(engine, version), engine.kind(), version);
            }
            takeOver(engine.kind());
        }
    }

    /** Returns once the engine has stopped. */
    public void remove(Engine engine) {
        synchronized (changes) {
            revisions.find(each -> each.engine().equals(engine)).ifPresent(this::remove);
        }
    }

    public void rescan() {
        synchronized (changes) {
            for (String kind : revisions.kinds()) {
                forgetRefusals(kind);
                takeOver(kind);
            }
        }
    }

    /** The kind that a file's extension names. A lone kind gets any file, and says itself if that is no model. */
    public synchronized String kindOf(String extension) {
        Set<String> kinds = new HashSet<>(revisions.kinds());
        kinds.addAll(leftAt.keySet());
        return kinds.size() == 1 ? kinds.iterator().next() : extension;
    }

    /** Holds the engine that serves a kind. */
    public synchronized StartedEngine acquire(String kind) {
        StartedEngine engine = choose(kind);
        while (engine == null && awaitUpdate(kind)) {
            engine = choose(kind);
        }
        if (engine != null) {
            return engine.share();
        }
        if (closed) {
            throw new DriverGoneException("The model bundle has stopped. Start it, and open the model again.");
        }
        throw new UnavailableException(
                revisions.kinds().contains(kind)
                        ? "The engine " + kind + " is unavailable. "
                                + status(kind).detail()
                        : "No engine is installed for '%s' files. Start one, such as the bundle dev.hotbay.engine.onnx."
                                .formatted(Text.printable(kind)));
    }

    public synchronized List<Status> status() {
        return revisions.kinds().stream().map(this::probe).toList();
    }

    public synchronized boolean hasRefused(Object engine) {
        return revisions.hasRefused(each -> each.engine().equals(engine));
    }

    /** Starts no engine any more, and ends every wait for one. */
    public synchronized void close() {
        closed = true;
        notifyAll();
    }

    /** Starts an engine only if nothing else can tell whether it works. */
    private Status probe(String kind) {
        Candidate<EngineRevision> best = revisions.best(kind);
        if (!serving.containsKey(kind)
                && best != null
                && best.provider().engine().isSelfContained()) {
            return new Status(
                    ROLE,
                    kind,
                    true,
                    "Revision " + best.version() + " carries its library, and loads it for the first model.");
        }
        choose(kind);
        return status(kind);
    }

    private Status status(String kind) {
        return revisions.status(ROLE, kind, revision -> revision.engine().details());
    }

    /** Starts the best revision if none serves. */
    private synchronized @Nullable StartedEngine choose(String kind) {
        if (!closed && !serving.containsKey(kind)) {
            revisions.choose(kind, candidate -> {
                StartedEngine started = start(candidate);
                if (started != null) {
                    serving.put(kind, started);
                }
            });
        }
        return serving.get(kind);
    }

    private synchronized void forgetRefusals(String kind) {
        revisions.forgetRefusals(kind);
    }

    private void takeOver(String kind) {
        synchronized (this) {
            if (closed || !(serving.containsKey(kind) || leftAt.containsKey(kind))) {
                return;
            }
        }
        revisions.choose(kind, candidate -> {
            StartedEngine next = start(candidate);
            if (next != null) {
                tryToServe(candidate, next);
            }
        });
    }

    /** Moves the models first, so that a revision which cannot load one of them is never the only one. */
    private void tryToServe(Candidate<EngineRevision> candidate, StartedEngine next) {
        StartedEngine old = serving.get(candidate.kind());
        if (old != null) {
            Optional<String> failure = users.moveTo(candidate.kind(), next);
            if (failure.isPresent()) {
                LOG.warn("The engine {} was refused. {}", next.label(), failure.get());
                candidate.refuse(failure.get());
                var _ = users.moveTo(candidate.kind(), old);
                next.retire();
                return;
            }
        }
        StartedEngine replaced;
        synchronized (this) {
            replaced = serving.put(candidate.kind(), next);
            leftAt.remove(candidate.kind());
            notifyAll();
        }
        users.moveTo(candidate.kind(), next).ifPresent(LOG::warn);
        if (replaced != null) {
            replaced.retire();
        }
        LOG.info("The engine {} is serving", next.label());
    }

    private void remove(Candidate<EngineRevision> leaving) {
        String kind = leaving.kind();
        EngineRevision revision = leaving.provider();
        synchronized (this) {
            revisions.remove(leaving);
        }
        StartedEngine old = serving.get(kind);
        if (old != null && old.revision() == revision) {
            forgetRefusals(kind);
            takeOver(kind);
            synchronized (this) {
                if (serving.remove(kind, old)) {
                    forgetRefusals(kind); // One that can load only some models is better than none.
                    leftAt.put(kind, System.nanoTime());
                }
            }
            old.retire();
        }
        if (!revision.awaitStop(DRAIN)) {
            users.cancelRunsOn(revision.engine());
            if (!revision.awaitStop(DRAIN)) {
                LOG.warn("The engine {} is still in a run. It stops when that has ended.", revision.label());
                LeavingBundles.keepUsable(revision.engine().getClass());
            }
        }
    }

    private synchronized boolean awaitUpdate(String kind) {
        Long since = leftAt.get(kind);
        long left = since == null || closed ? 0 : UPDATE_GAP.toNanos() - (System.nanoTime() - since);
        try {
            TimeUnit.NANOSECONDS.timedWait(this, left);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new WaitInterruptedException("Interrupted while waiting for the engine's next revision.");
        }
        return left > 0;
    }

    private static @Nullable StartedEngine start(Candidate<EngineRevision> candidate) {
        try {
            return new StartedEngine(candidate.provider());
        } catch (RuntimeException | LinkageError e) {
            candidate.refuse(
                    e instanceof HotbayException ? String.valueOf(e.getMessage()) : "It failed with " + e + ".");
            return null;
        }
    }

    /** The models. */
    public interface Users {
        /** Loads those of a kind on an engine, and says why if one could not be. */
        Optional<String> moveTo(String kind, StartedEngine engine);

        void cancelRunsOn(Engine engine);
    }
}
