package dev.hotbay.core;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * Gives memory back when it is short, as a cache can.
 *
 * @see Scope#whenShort
 * @since 1.1
 */
@ConsumerType
@FunctionalInterface
public interface Reclaimer {
    /**
     * Closes some of what it can do without. It runs on the thread that is short, perhaps on several at once, so it must
     * not wait for a lock that a thread holds while it allocates. Its own allocations reclaim nothing, and what it throws
     * is logged.
     *
     * @param shortage what is lacking
     * @return whether it closed anything; if so the request is tried again, and this may be asked again
     */
    boolean giveBack(Shortage shortage);
}
