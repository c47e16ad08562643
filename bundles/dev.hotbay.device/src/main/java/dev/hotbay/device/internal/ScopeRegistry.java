package dev.hotbay.device.internal;

import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The open scopes, and the thread that reclaims handles that were dropped unclosed. */
final class ScopeRegistry {
    private static final Logger LOG = LoggerFactory.getLogger(ScopeRegistry.class);
    private static final long POLL_AFTER_STOP_MILLIS = 200;
    private static final int TRACED_FRAMES = 12;

    final ReferenceQueue<AutoCloseable> dropped = new ReferenceQueue<>();
    volatile boolean tracing;

    private final Executor background;
    /** By name for a named scope, by bundle id for a bundle's. */
    private final Map<Object, OwnerScope> scopes = new LinkedHashMap<>();

    private boolean reclaiming;
    private volatile @Nullable Runnable afterStop;

    ScopeRegistry(Executor background) {
        this.background = background;
    }

    OwnerScope ofBundle(long id, String name) {
        return open(id, name, false);
    }

    void bundleStopped(long id) {
        OwnerScope scope;
        synchronized (this) {
            scope = scopes.get(id);
        }
        if (scope != null) {
            scope.end();
        }
    }

    Scopes viewFrom(OwnerScope own) {
        return new Scopes() {
            @Override
            public Scope own() {
                return own;
            }

            @Override
            public Scope named(String name) {
                if (name.isBlank()) {
                    throw new IllegalArgumentException("A scope's name must not be blank.");
                }
                return open(name, name, true);
            }

            @Override
            public Scope isolated(String name) {
                throw new UnsupportedOperationException();
            }

            @Override
            public List<Scope> list() {
                return List.copyOf(all());
            }
        };
    }

    synchronized List<OwnerScope> all() {
        return List.copyOf(scopes.values());
    }

    synchronized void remove(OwnerScope scope) {
        scopes.values().remove(scope);
    }

    /** Where the caller is, as text: a stack trace would keep its classes loaded. */
    @Nullable
    String origin() {
        return tracing ? callers() : null;
    }

    /** The reclaimer stays only for as long as handles do, and then runs the action. */
    void stop(Runnable whenEmpty) {
        all().forEach(OwnerScope::forgetKept);
        synchronized (this) {
            afterStop = whenEmpty;
            startReclaiming();
        }
        new WeakReference<AutoCloseable>(null, dropped).enqueue(); // Wakes it.
    }

    private void startReclaiming() {
        if (!reclaiming) {
            background.execute(this::reclaim);
            reclaiming = true;
        }
    }

    private synchronized OwnerScope open(Object key, String name, boolean named) {
        startReclaiming();
        return scopes.computeIfAbsent(key, _ -> new OwnerScope(this, name, named));
    }

    private void reclaim() {
        try {
            while (afterStop == null
                    || all().stream().anyMatch(scope -> !scope.records().isEmpty())) {
                reclaimNext();
            }
            afterStop.run();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void reclaimNext() throws InterruptedException {
        if (dropped.remove(afterStop != null ? POLL_AFTER_STOP_MILLIS : 0) instanceof Tracked record
                && record.forget()) {
            LOG.warn(
                    "{} dropped a {} without closing it. It has been reclaimed.{}",
                    record.scope,
                    record.describe(),
                    record.origin == null
                            ? " Set device.trace_allocations=true to see where such things are made."
                            : "");
            OwnerScope.closeLogged(record.resource);
        }
    }

    private static String callers() {
        return StackWalker.getInstance()
                .walk(frames -> frames.dropWhile(
                                frame -> frame.getClassName().startsWith(ScopeRegistry.class.getPackageName()))
                        .limit(TRACED_FRAMES)
                        .map(frame -> "\n\tat " + frame)
                        .collect(Collectors.joining("", "", "\n")));
    }
}
