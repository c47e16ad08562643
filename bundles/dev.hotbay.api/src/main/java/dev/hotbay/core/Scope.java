package dev.hotbay.core;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import org.osgi.annotation.versioning.ProviderType;

/**
 * An owner of memory, with its figures and an optional quota.
 *
 * <p>Every bundle that uses Hotbay has one, which closes when that bundle stops. Named scopes are for tenants, and for
 * what must outlive a redeploy; they last until they are closed.
 */
@ProviderType
public interface Scope extends AutoCloseable {
    /** {@return the name it was given, or its bundle's symbolic name} */
    String name();

    /** {@return the bytes of device and pinned memory charged to it, until their last holder lets go} */
    long usedBytes();

    /** {@return the most that {@link #usedBytes()} has been} */
    long peakBytes();

    /** {@return the limit on {@link #usedBytes()}, if there is one} */
    OptionalLong quota();

    /**
     * Limits later allocations. What is already allocated stays.
     *
     * @param bytes the limit; {@link Long#MAX_VALUE} removes it
     * @throws IllegalStateException on a {@linkplain #reserve reservation}, whose size is fixed
     */
    void setQuota(long bytes);

    /**
     * Sets part of the quota aside, so that a job which has begun cannot run out of it. Those who wait get their turns in
     * the order in which they came; plain allocations do not wait behind them. No memory is allocated.
     *
     * @param bytes how much; it counts as used from now on
     * @param timeout how long to wait for room; zero fails at once
     * @return a scope with that quota and this one's name and isolation, to allocate in or to stand for memory that another
     *     library takes. The caller closes it, which closes what it owns and gives the bytes back.
     * @throws QuotaExceededException if there is no room in time, and at once if the whole quota is too small
     * @throws WaitInterruptedException if this thread is interrupted while it waits
     * @since 1.1
     */
    Scope reserve(long bytes, Duration timeout);

    /**
     * Registers what to give back when memory is short: before an allocation, a {@code retain} or a reservation fails
     * on this scope's quota, and before any scope's allocation fails on a full device. Earlier reclaimers are asked first.
     *
     * @param reclaimer what to ask
     * @return a lease that keeps it registered until that, or this scope, is closed
     * @since 1.1
     */
    Lease whenShort(Reclaimer reclaimer);

    /**
     * Keeps a resource under a key, for a later revision of the application to find. It is closed with this scope, or
     * when another takes its key.
     *
     * @param key its name within this scope
     * @param resource what to keep, usually the result of a {@code retain(scope)}
     */
    void keep(String key, AutoCloseable resource);

    /**
     * Finds what was kept. It still belongs to this scope.
     *
     * @param <T> its type
     * @param key its name within this scope
     * @param type its type
     * @return the resource, if there is one under that key
     * @throws ClassCastException if it has another type
     */
    <T extends AutoCloseable> Optional<T> kept(String key, Class<T> type);

    /**
     * Has a resource closed, and reported as left open, if it is still open when this scope closes.
     *
     * @param resource a file, a communicator or the like; its {@code toString()} names it in reports
     * @return a lease to close when the resource is closed in good time, which makes this scope forget it
     */
    Lease adopt(AutoCloseable resource);

    /** {@return whether it still takes allocations} */
    boolean isOpen();

    /**
     * {@return whether it was opened by {@link Scopes#isolated}}
     *
     * @since 1.1
     */
    boolean isIsolated();

    /**
     * Closes everything that a named scope or a reservation owns. Memory that queued work or an export holds stays valid until then.
     *
     * @throws IllegalStateException on a bundle's scope, which closes with its bundle alone
     */
    @Override
    void close();
}
