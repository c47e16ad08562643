package dev.hotbay.device.internal.scope;

import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The open scopes, and the thread that reclaims handles that were dropped unclosed. */
public final class ScopeRegistry {
    private static final long POLL_AFTER_STOP_MILLIS = 200;

    private final ReferenceQueue<Object> dropped = new ReferenceQueue<>();
    private final RecordList outside = new RecordList();
    private final Executor thread;
    private final Map<Object, OwnerScope> scopes = new LinkedHashMap<>();
    private boolean reclaiming;
    private volatile boolean tracing;
    private volatile @Nullable Runnable afterStop;

    public ScopeRegistry(Executor thread) {
        this.thread = thread;
    }

    public OwnerScope ofBundle(long id, String name) {
        return open(id, name, false);
    }

    public void bundleStopped(long id) {
        OwnerScope scope;
        synchronized (this) {
            scope = scopes.get(id);
        }
        if (scope != null) {
            scope.end();
        }
    }

    public Scopes viewFrom(OwnerScope own) {
        return new Scopes() {
            @Override
            public Scope own() {
                return own;
            }

            @Override
            public Scope named(String name) {
                return openNamed(name, false);
            }

            @Override
            public Scope isolated(String name) {
                return openNamed(name, true);
            }

            @Override
            public List<Scope> list() {
                return listed();
            }
        };
    }

    public synchronized List<OwnerScope> all() {
        return List.copyOf(scopes.values());
    }

    /** Without reservations, whose bytes count in the scopes that they came from. */
    public List<Scope> listed() {
        return all().stream()
                .filter(each -> !each.isReservation())
                .map(Scope.class::cast)
                .toList();
    }

    /** Every open handle, export, loan and outstanding lease. */
    public List<ResourceRecord> records() {
        List<ResourceRecord> records = outside.toList();
        all().forEach(scope -> records.addAll(scope.handles().toList()));
        return records;
    }

    public void setTracing(boolean tracing) {
        this.tracing = tracing;
    }

    /** The reclaimer stays only for as long as handles do, and then runs the action. */
    public void stop(Runnable whenEmpty) {
        all().forEach(OwnerScope::forgetKept);
        synchronized (this) {
            afterStop = whenEmpty;
            startReclaiming();
        }
        new WeakReference<Object>(null, dropped).enqueue(); // Wakes it.
    }

    ReferenceQueue<Object> dropped() {
        return dropped;
    }

    RecordList outside() {
        return outside;
    }

    synchronized void remove(Object key, OwnerScope scope) {
        scopes.remove(key, scope);
    }

    @Nullable
    String origin() {
        return tracing ? LeakReports.callers() : null;
    }

    private OwnerScope openNamed(String name, boolean isolated) {
        if (name.isBlank()) {
            throw new IllegalArgumentException("A scope's name must not be blank.");
        }
        OwnerScope scope = open(name, name, isolated);
        if (isolated && !scope.isIsolated()) {
            throw new IllegalStateException("The scope " + scope + " is open and not isolated, so it may hold others'"
                    + " bytes already. Close it first, or use another name.");
        }
        return scope;
    }

    synchronized OwnerScope open(Object key, String name, boolean isolated) {
        startReclaiming();
        return scopes.computeIfAbsent(key, _ -> new OwnerScope(this, key, name, isolated));
    }

    private void startReclaiming() {
        if (!reclaiming) {
            thread.execute(this::reclaim);
            reclaiming = true;
        }
    }

    private void reclaim() {
        while (afterStop == null
                || all().stream().anyMatch(scope -> !scope.handles().toList().isEmpty())) {
            try {
                reclaimNext();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                return;
            } catch (RuntimeException | Error ignored) {
                // The heap is full. One report is lost, and later handles must still be reclaimed.

            }
        }
        afterStop.run();
    }

    private void reclaimNext() throws InterruptedException {
        if (!(dropped.remove(afterStop != null ? POLL_AFTER_STOP_MILLIS : 0) instanceof ResourceRecord record)) {
            return;
        }
        if (record.list == outside) {
            if (outside.contains(record)) {
                LeakReports.dropped(record, false);
            }
            return;
        }
        Object heir = record.resource().heir();
        boolean inherited = heir != null
                && record.list.contains(record)
                && record.list.add(
                        new ResourceRecord(record.list, record.scope(), heir, record.resource(), record.origin()));
        if (inherited) {
            record.forget();
        } else if (record.reclaim()) {
            LeakReports.dropped(record, true);
        }
    }
}
