package dev.hotbay.storage.internal;

import dev.hotbay.core.Lease;
import dev.hotbay.core.Scope;
import org.jspecify.annotations.Nullable;

/** Has a scope close a lease that its holder leaves open. */
final class ScopedLease implements AutoCloseable {
    private final String name;
    private final Lease lease;
    private volatile @Nullable Lease adoption;

    private ScopedLease(String name, Runnable release) {
        this.name = name;
        this.lease = Lease.of(() -> {
            try (Lease _ = adoption) {
                release.run();
            }
        });
    }

    static Lease of(Scope scope, String name, Runnable release) {
        var scoped = new ScopedLease(name, release);
        try {
            scoped.adoption = scope.adopt(scoped);
        } catch (RuntimeException e) {
            scoped.close();
            throw e;
        }
        return scoped.lease;
    }

    @Override
    public void close() {
        lease.close();
    }

    @Override
    public String toString() {
        return name;
    }
}
