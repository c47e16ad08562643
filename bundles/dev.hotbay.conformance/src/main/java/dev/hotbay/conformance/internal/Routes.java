package dev.hotbay.conformance.internal;

import dev.hotbay.device.spi.Driver;
import dev.hotbay.device.spi.Graphs;
import dev.hotbay.device.spi.Streams;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;

/** The ways that one check's work went, so that nobody takes a pass on a fallback for a pass of the vendor's code. */
final class Routes {
    private final Set<String> noted = new CopyOnWriteArraySet<>();
    private volatile String assumed = "";

    /** Works out the route of a check that notes none, from its topic and the driver's abilities. */
    void assume(Check check, String kind, Driver driver) {
        boolean streams = driver.ability(Streams.class).isPresent();
        boolean graphs = streams && driver.ability(Graphs.class).isPresent();
        assumed = switch (check.name().substring(0, check.name().indexOf('.'))) {
            case "driver" -> "the " + kind + " driver alone";
            case "graph", "capture" -> graphs ? kind + " graphs" : "software graphs";
            default -> streams ? kind + " streams" : "software streams on " + kind;
        };
    }

    void note(String route) {
        noted.add(route);
    }

    /** Those that the check itself saw, which may be none. */
    String noted() {
        return String.join("; ", noted);
    }

    @Override
    public String toString() {
        return noted.isEmpty() ? assumed : noted();
    }
}
