package dev.hotbay.storage.internal.transfer;

import dev.hotbay.storage.Route;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;

/** How far a transfer has come, and which way. Of the worst kind that any byte took, it names the most used. */
public final class TransferProgress {
    private final Map<String, Long> bytesByReason = new HashMap<>();
    private final Map<Route.Kind, Long> bytesByKind = new EnumMap<>(Route.Kind.class);
    private long bytesDone;
    private Route route;
    private volatile boolean cancelled;

    TransferProgress(Route planned) {
        route = planned;
    }

    public synchronized void add(long bytes, Route taken) {
        long byThatWay = bytesByReason.getOrDefault(taken.reason(), 0L) + bytes;
        bytesByReason.put(taken.reason(), byThatWay);
        int worse = bytesDone == 0 ? 1 : taken.kind().compareTo(route.kind());
        if (worse > 0 || (worse == 0 && byThatWay > bytesByReason.getOrDefault(route.reason(), 0L))) {
            route = taken;
        }
        bytesDone += bytes;
        bytesByKind.merge(taken.kind(), bytes, Long::sum);
    }

    void cancel() {
        cancelled = true;
    }

    boolean isCancelled() {
        return cancelled;
    }

    public synchronized long bytesBy(Route.Kind kind) {
        return bytesByKind.getOrDefault(kind, 0L);
    }

    public synchronized long bytesDone() {
        return bytesDone;
    }

    public synchronized Route route() {
        return route;
    }
}
