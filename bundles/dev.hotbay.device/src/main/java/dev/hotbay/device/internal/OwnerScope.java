package dev.hotbay.device.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.core.Scope;
import dev.hotbay.device.internal.cache.Ledger;
import dev.hotbay.device.internal.cache.Ledger.Figure;
import dev.hotbay.device.internal.cache.Stripes;
import dev.hotbay.shared.text.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A scope: its open handles, and the bytes charged to it. */
final class OwnerScope implements Scope {
    private static final Logger LOG = LoggerFactory.getLogger(OwnerScope.class);
    private static final int REPORTED_IN_FULL = 10;

    final ScopeRegistry registry;
    final Ledger ledger = new Ledger();

    private final String name;
    private final boolean named;
    private final OpenHandles handles = new OpenHandles();
    private final Map<String, AutoCloseable> kept = new LinkedHashMap<>();
    private volatile boolean open = true;

    OwnerScope(ScopeRegistry registry, String name, boolean named) {
        this.registry = registry;
        this.name = name;
        this.named = named;
    }

    static OwnerScope of(Scope scope) {
        if (scope instanceof OwnerScope own) {
            return own;
        }
        throw new IllegalArgumentException("The scope " + scope + " is not from this Hotbay's Scopes service.");
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public long usedBytes() {
        return ledger.current(Figure.BYTES);
    }

    @Override
    public long peakBytes() {
        return ledger.peak(Figure.BYTES);
    }

    @Override
    public OptionalLong quota() {
        long limit = ledger.limit();
        return limit == Long.MAX_VALUE ? OptionalLong.empty() : OptionalLong.of(limit);
    }

    @Override
    public void setQuota(long bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException("A quota is never negative, but was " + bytes + ".");
        }
        ledger.setLimit(bytes);
    }

    @Override
    public void keep(String key, AutoCloseable resource) {
        AutoCloseable replaced;
        synchronized (kept) {
            checkOpen();
            replaced = kept.put(key, resource);
        }
        if (replaced != null && !replaced.equals(resource)) {
            closeLogged(replaced);
        }
    }

    @Override
    public <T extends AutoCloseable> Optional<T> kept(String key, Class<T> type) {
        synchronized (kept) {
            return Optional.ofNullable(type.cast(kept.get(key)));
        }
    }

    @Override
    public Lease adopt(AutoCloseable resource) {
        return Lease.of(track(resource, resource, null, resource.toString(), 0)::forget);
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public void close() {
        if (!named) {
            throw new IllegalStateException(
                    "The scope of " + this + " closes when its bundle stops. Use a named scope to close one by hand.");
        }
        end();
    }

    @Override
    public String toString() {
        return Text.printable(name);
    }

    void charge(int stripe, long bytes) {
        if (!ledger.add(stripe, bytes, 0)) {
            throw overQuota(bytes);
        }
    }

    void refund(int stripe, long bytes) {
        ledger.remove(stripe, bytes, 0);
    }

    /** Records an open handle. If this scope is closed, it closes the resource and throws. */
    Tracked track(AutoCloseable handle, AutoCloseable resource, @Nullable DeviceCore device, String what, long bytes) {
        int stripe = Stripes.current();
        Tracked record = new Tracked(this, stripe, handle, resource, device, what, bytes, registry.origin());
        if (!handles.add(record)) {
            closeLogged(resource);
            checkOpen();
        }
        return record;
    }

    boolean forget(Tracked record) {
        return handles.remove(record);
    }

    boolean tracks(Tracked record) {
        return handles.contains(record);
    }

    List<Tracked> records() {
        return handles.list();
    }

    /** Nobody can look these up any more, so those that nobody else holds may be reclaimed. */
    void forgetKept() {
        synchronized (kept) {
            kept.clear();
        }
    }

    /** Closes everything. What a bundle left open is a leak; a named scope is closed for just this purpose. */
    void end() {
        List<AutoCloseable> resources;
        synchronized (kept) {
            open = false;
            resources = List.copyOf(kept.values());
            kept.clear();
        }
        registry.remove(this);
        resources.reversed().forEach(OwnerScope::closeLogged);
        handles.seal();
        List<Tracked> left = new ArrayList<>();
        for (Tracked record : records()) {
            if (record.forget()) {
                left.add(record);
                closeLogged(record.get() instanceof MemoryHandle memory ? memory::release : record.resource);
            }
        }
        if (!named && !left.isEmpty()) {
            LOG.warn(
                    "{} stopped with {} resources of {} bytes still open, which are now closed: {}",
                    this,
                    left.size(),
                    left.stream().mapToLong(record -> record.bytes).sum(),
                    left.stream().limit(REPORTED_IN_FULL).map(Tracked::describe).collect(Collectors.joining("; ")));
        }
    }

    static void closeLogged(AutoCloseable resource) {
        try {
            resource.close();
        } catch (Exception | LinkageError e) {
            LOG.warn("Could not close {}", resource, e);
        }
    }

    private void checkOpen() {
        if (!open) {
            throw new IllegalStateException("The scope " + this + " is closed, and can own nothing more.");
        }
    }

    private QuotaExceededException overQuota(long bytes) {
        return new QuotaExceededException(
                "The scope %s cannot have %d more bytes: it uses %d of its quota of %d. Close buffers, or raise the quota."
                        .formatted(this, bytes, usedBytes(), ledger.limit()));
    }

    @Override
    public boolean isIsolated() {
        return false;
    }
}
