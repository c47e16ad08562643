package dev.hotbay.itests.mixed;

import dev.hotbay.core.Scope;

/** A scope, and the quota that it was given. */
final class Tenant {
    final Scope scope;
    long quota = Long.MAX_VALUE;
    boolean open = true;

    Tenant(Scope scope) {
        this.scope = scope;
    }

    @Override
    public String toString() {
        return scope.name();
    }
}
