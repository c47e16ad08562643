package dev.hotbay.device.internal.scope;

import dev.hotbay.core.Lease;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.core.Reclaimer;
import dev.hotbay.core.Scope;
import dev.hotbay.device.internal.driver.Reaper;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.shared.text.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A scope: its open handles, and the bytes charged to it. Any thread may use it. */
public final class OwnerScope implements Scope {
    private static final Logger LOG = LoggerFactory.getLogger(OwnerScope.class);

    private final ScopeRegistry registry;

    /** Its name for a named scope, its bundle's id for a bundle's, its budget for a reservation. */
    private final Object key;

    private final String name;
    private final boolean isolated;
    private final ScopeRecords handles = new ScopeRecords();
    private final Map<String, AutoCloseable> kept = new LinkedHashMap<>();
    private final Set<Runnable> endActions = ConcurrentHashMap.newKeySet();
    private final List<Reclaimer> reclaimers = new CopyOnWriteArrayList<>();
    private final Budget budget;
    private volatile boolean open = true;

    OwnerScope(ScopeRegistry registry, Object key, String name, boolean isolated) {
        this.registry = registry;
        this.key = key;
        this.name = name;
        this.isolated = isolated;
        budget = key instanceof Budget reserved ? reserved : new Budget();
    }

    public static OwnerScope of(Scope scope) {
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
        return budget.used();
    }

    @Override
    public long peakBytes() {
        return budget.peak();
    }

    @Override
    public OptionalLong quota() {
        long limit = budget.limit();
        return limit == Long.MAX_VALUE ? OptionalLong.empty() : OptionalLong.of(limit);
    }

    @Override
    public void setQuota(long bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException("A quota is never negative, but was " + bytes + ".");
        }
        if (isReservation()) {
            throw new IllegalStateException(
                    "A reservation's size is fixed. Reserve again from the scope " + this + ".");
        }
        budget.setLimit(bytes);
    }

    @Override
    public Scope reserve(long bytes, Duration timeout) {
        Reservations.charge(this, budget, bytes, timeout);
        budget.notePeak();
        OwnerScope reservation = registry.open(new Budget(budget, bytes), name, isolated);
        Resource listed = Resource.of("reservation of " + bytes + " bytes", null, 0, reservation);
        var _ = reservation.whenEnded(track(reservation, listed)::forget);
        return reservation;
    }

    @Override
    public synchronized Lease whenShort(Reclaimer reclaimer) {
        checkOpen();
        reclaimers.add(reclaimer);
        return Lease.of(() -> reclaimers.remove(reclaimer));
    }

    @Override
    public void keep(String key, AutoCloseable resource) {
        AutoCloseable replaced;
        synchronized (this) {
            checkOpen();
            replaced = kept.put(key, resource);
        }
        if (replaced != null && !replaced.equals(resource)) {
            closeLogged(replaced);
        }
    }

    @Override
    public synchronized <T extends AutoCloseable> Optional<T> kept(String key, Class<T> type) {
        return Optional.ofNullable(type.cast(kept.get(key)));
    }

    @Override
    public Lease adopt(AutoCloseable resource) {
        return Lease.of(track(resource, Resource.of(resource.toString(), null, 0, resource))::forget);
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public boolean isIsolated() {
        return isolated;
    }

    @Override
    public void close() {
        if (isOfBundle()) {
            throw new IllegalStateException(
                    "The scope of " + this + " closes when its bundle stops. Use a named scope to close one by hand.");
        }
        end();
    }

    @Override
    public String toString() {
        return Text.printable(name);
    }

    /** Charges bytes within the quota, or throws. */
    public void charge(long bytes) {
        if (!budget.tryCharge(bytes)) {
            throw refusal(bytes);
        }
    }

    /** The same, after asking this scope's reclaimers for room. The caller holds no lock. */
    public void chargeAfterReclaiming(long bytes) {
        if (!tryChargeAfterReclaiming(bytes)) {
            throw refusal(bytes);
        }
    }

    /** Charges memory that this scope holds already, whatever its quota. */
    public void chargeBack(long bytes) {
        budget.chargePastLimit(bytes);
    }

    /** Lets a charge count towards the peak, once the memory is really there. */
    public void notePeak() {
        budget.notePeak();
    }

    public void refund(long bytes) {
        budget.refund(bytes);
    }

    /** Asks this scope's reclaimers for room under its quota, and says whether to try the charge again. */
    public boolean relieveQuota(Reclaim reclaim, long bytes) {
        long used = budget.used();
        long limit = budget.limit();
        long lacking = bytes - (limit - used);
        return bytes <= limit
                && (reclaim.ask(reclaimers, new Reclaim.Need(Math.max(lacking, 1), Optional.empty()), used)
                        || bytes <= budget.limit() - budget.used()); // Another thread may have made the room.
    }

    /** Asks every scope's reclaimers, this one's first, for room on a device, and says whether to try again. */
    public boolean relieveDevice(Reclaim reclaim, long bytes, String device, long inUse) {
        List<Reclaimer> all = new ArrayList<>(reclaimers);
        registry.all().stream().filter(each -> !each.equals(this)).forEach(each -> all.addAll(each.reclaimers));
        return reclaim.ask(all, new Reclaim.Need(bytes, Optional.of(device)), inUse);
    }

    /** Records an open handle. If this scope is closed, it releases the resource and throws. */
    public ResourceRecord track(Object handle, Resource resource) {
        return trackIn(handles.ordered(), handle, resource);
    }

    /** The same for a buffer or tensor. */
    public ResourceRecord trackMemory(Object handle, Resource resource) {
        return trackIn(handles.ofThisThread(), handle, resource);
    }

    /** Makes a stream, event, capture or graph this scope's, and one reference to its device's context. */
    public ResourceRecord track(Object handle, String what, VendorContext device, long bytes, AutoCloseable resource) {
        Lease once = Lease.of(() -> {
            closeLogged(resource);
            device.references().decrement();
        });
        device.references().increment();
        try {
            return track(handle, Resource.of(what, device, bytes, once));
        } catch (RuntimeException | Error e) {
            once.close();
            throw e;
        }
    }

    /**
     * Lists a hold of code outside Hotbay under this scope's name. It outlives the scope, and is never released for its
     * holder, who may have given the address to native code.
     *
     * @param handle reported if it is dropped before the record is forgotten; null if there is none to watch
     */
    public ResourceRecord trackOutside(@Nullable Object handle, Resource resource) {
        ResourceRecord record = new ResourceRecord(registry.outside(), this, handle, resource, registry.origin());
        record.list.add(record);
        return record;
    }

    /** Runs an action when this scope has ended, unless the result has been closed by then. */
    public Lease whenEnded(Runnable action) {
        Lease wanted = Lease.of(() -> endActions.remove(action));
        endActions.add(action);
        return wanted;
    }

    /** Closes everything. What a bundle left open is a leak; a named scope is closed for just this purpose. */
    public void end() {
        List<AutoCloseable> resources;
        synchronized (this) {
            resources = List.copyOf(kept.values());
            open = false;
            kept.clear();
            reclaimers.clear();
        }
        registry.remove(key, this);
        resources.reversed().forEach(OwnerScope::closeLogged);
        handles.seal();
        List<ResourceRecord> left = handles.toList();
        left.forEach(ResourceRecord::close);
        endActions.forEach(Runnable::run);
        budget.end();
        if (isOfBundle()) {
            Reaper.runLogged(
                    () -> LeakReports.leftOpen(this, left, registry.outside().toList()));
        }
    }

    public static void closeLogged(AutoCloseable resource) {
        try {
            resource.close();
        } catch (Exception | LinkageError e) {
            LOG.warn("Could not close {}", resource, e);
        }
    }

    ScopeRegistry registry() {
        return registry;
    }

    ScopeRecords handles() {
        return handles;
    }

    /** Nobody can look these up any more, so those that nobody else holds may be reclaimed. */
    synchronized void forgetKept() {
        kept.clear();
    }

    boolean tryChargeAfterReclaiming(long bytes) {
        Reclaim reclaim = new Reclaim();
        while (!budget.tryCharge(bytes)) {
            if (!relieveQuota(reclaim, bytes)) {
                return false;
            }
        }
        return true;
    }

    boolean isReservation() {
        return key instanceof Budget;
    }

    private QuotaExceededException refusal(long bytes) {
        return new QuotaExceededException("The scope %s cannot have %d more bytes: it uses %d of its %s of %d. %s"
                .formatted(
                        this,
                        bytes,
                        budget.used(),
                        isReservation() ? "reservation" : "quota",
                        budget.limit(),
                        isReservation() ? "Close buffers, or reserve more." : "Close buffers, or raise the quota."));
    }

    private ResourceRecord trackIn(RecordList list, Object handle, Resource resource) {
        ResourceRecord record = new ResourceRecord(list, this, handle, resource, registry.origin());
        if (!list.add(record)) {
            resource.release();
            checkOpen();
        }
        return record;
    }

    private boolean isOfBundle() {
        return key instanceof Long;
    }

    public void checkOpen() {
        if (!open) {
            throw new IllegalStateException("The scope " + this + " is closed, and can own nothing more.");
        }
    }
}
