package dev.hotbay.storage.internal;

import dev.hotbay.storage.Route;

/** How far a transfer has come, and the worst way that any of its bytes took. */
final class Tally {
    private long bytesDone;
    private Route route = HostMover.ROUTE;
    private boolean onlyPlanned = true;

    synchronized void plan(Route planned) {
        route = planned;
    }

    synchronized void add(long bytes, Route taken) {
        bytesDone += bytes;
        if (onlyPlanned || taken.kind().compareTo(route.kind()) >= 0) {
            route = taken;
            onlyPlanned = false;
        }
    }

    synchronized long bytesDone() {
        return bytesDone;
    }

    synchronized Route route() {
        return route;
    }
}
