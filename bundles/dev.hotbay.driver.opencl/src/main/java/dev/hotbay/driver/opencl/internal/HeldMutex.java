package dev.hotbay.driver.opencl.internal;

/**
 * A locked {@code pthread_mutex_t}. During an upgrade two revisions make calls at once, and they share no Java lock.
 * Drivers are called on platform threads, so the thread that locks is the one that unlocks.
 */
record HeldMutex(long address) implements AutoCloseable {
    /** More than a mutex takes on any 64-bit Linux. Zeroed, it is {@code PTHREAD_MUTEX_INITIALIZER}. */
    static final long BYTES = 64;

    static HeldMutex lock(long address) {
        HeldMutex held = new HeldMutex(address);
        Libc.function(Libc.MUTEX_LOCK).call(address);
        return held;
    }

    @Override
    public void close() {
        Libc.function(Libc.MUTEX_UNLOCK).call(address);
    }
}
