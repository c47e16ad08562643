package dev.hotbay.collective.internal;

import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;

/** The ranks whose processes this one can see. A vendor's transport does not say which rank is gone; these can. */
record Neighbours(Map<Integer, ProcessHandle> processes) {
    static final Neighbours NONE = new Neighbours(Map.of());

    static Neighbours of(Greeting own, List<Greeting> ranks) {
        Map<Integer, ProcessHandle> processes = new TreeMap<>();
        for (int rank = 0; rank < ranks.size(); rank++) {
            int number = rank;
            own.processIdOf(ranks.get(rank))
                    .ifPresent(id -> ProcessHandle.of(id).ifPresent(process -> processes.put(number, process)));
        }
        return new Neighbours(processes);
    }

    /** A rank whose process has ended. That alone is no failure, as it may have done its part. */
    OptionalInt ended() {
        return processes.entrySet().stream()
                .filter(rank -> !rank.getValue().isAlive())
                .mapToInt(Map.Entry::getKey)
                .findFirst();
    }
}
