package dev.hotbay.model.internal.engine;

import dev.hotbay.core.Lease;
import dev.hotbay.model.spi.Engine;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A hold on a started revision. Once it is retired, it still serves those who hold it, but no session may stay. */
public final class StartedEngine implements AutoCloseable {
    private final Term term;
    private final Lease lease;

    StartedEngine(EngineRevision revision) {
        lease = revision.start();
        term = new Term(revision);
    }

    private StartedEngine(Term term, Lease lease) {
        this.term = term;
        this.lease = lease;
    }

    public Engine engine() {
        return term.revision.engine();
    }

    /** Its kind and version. */
    public String label() {
        return term.revision.label();
    }

    /** Another hold, which outlives this one. */
    public StartedEngine share() {
        return new StartedEngine(term, lease.share());
    }

    /** Whether the other is a hold on the same start of the same revision. */
    public boolean isSameAs(StartedEngine other) {
        return term == other.term;
    }

    /** Runs an action when this engine is retired, or at once if it has been, unless the result is closed by then. */
    public Lease whenRetired(Runnable action) {
        term.onRetirement.add(action);
        if (term.retired) {
            action.run();
        }
        return Lease.of(() -> term.onRetirement.remove(action));
    }

    @Override
    public void close() {
        lease.close();
    }

    EngineRevision revision() {
        return term.revision;
    }

    void retire() {
        term.retired = true;
        term.onRetirement.forEach(Runnable::run);
        close();
    }

    /** What all holds share. */
    private static final class Term {
        final EngineRevision revision;
        final Set<Runnable> onRetirement = ConcurrentHashMap.newKeySet();
        volatile boolean retired;

        Term(EngineRevision revision) {
            this.revision = revision;
        }
    }
}
