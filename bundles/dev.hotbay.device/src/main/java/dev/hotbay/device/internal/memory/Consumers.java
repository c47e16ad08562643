package dev.hotbay.device.internal.memory;

import dev.hotbay.core.DeviceLostException;
import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.Lease;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The known streams on which DLPack consumers may be using one allocation. No stream is called under its monitor. */
final class Consumers {
    private final Map<Object, Entry> byStream = new HashMap<>();

    /** Notes an export. */
    void add(ConsumerStream stream) {
        try (Lease alive = stream.lease()) {
            synchronized (this) {
                Entry entry = byStream.computeIfAbsent(stream.identity(), _ -> new Entry());
                if (entry.exports++ == 0) {
                    entry.stream = stream;
                    entry.alive = alive.share();
                }
            }
        }
    }

    /** Ends an export, whose lease is shared until its stream has passed this point. It throws if it cannot tell. */
    void remove(ConsumerStream stream, Lease export) {
        Entry entry;
        Lease alive;
        synchronized (this) {
            entry = Objects.requireNonNull(byStream.get(stream.identity()));
            alive = Objects.requireNonNull(entry.alive).share();
        }
        Prerequisite last = null;
        try (alive) {
            last = stream.mark(alive, export);
        } finally {
            Lease unneeded;
            synchronized (this) {
                entry.lastMark = last != null ? last : entry.lastMark;
                unneeded = --entry.exports == 0 ? entry.alive : null;
            }
            if (unneeded != null) {
                unneeded.close();
            }
        }
    }

    /** Marks each stream but one where it is now, and gives those marks with the ones that deleters have left. */
    List<Prerequisite> marks(@Nullable Object except) {
        List<Prerequisite> marks = new ArrayList<>();
        Map<ConsumerStream, Lease> live = new HashMap<>();
        try {
            synchronized (this) {
                byStream.values().removeIf(entry -> entry.exports == 0 && !entry.isPending());
                byStream.forEach((identity, entry) -> {
                    if (entry.exports == 0) {
                        marks.add(Objects.requireNonNull(entry.lastMark));
                    } else if (!identity.equals(except)) {
                        live.put(
                                entry.stream,
                                Objects.requireNonNull(entry.alive).share());
                    }
                });
            }
            live.forEach((stream, alive) -> {
                try {
                    marks.add(stream.mark(alive));
                } catch (DriverGoneException | DeviceLostException ignored) {
                    // Nothing can be asked of it any more, and host memory must stay usable.
                }
            });
            return marks;
        } finally {
            live.values().forEach(Lease::close);
        }
    }

    private static final class Entry {
        int exports;

        @Nullable
        ConsumerStream stream;

        @Nullable
        Lease alive;

        @Nullable
        Prerequisite lastMark;

        boolean isPending() {
            return lastMark != null && !lastMark.hasEnded();
        }
    }
}
