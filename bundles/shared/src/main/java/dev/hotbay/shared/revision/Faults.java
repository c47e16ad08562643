package dev.hotbay.shared.revision;

import dev.hotbay.core.Status;
import org.osgi.framework.Version;

/** The statuses that need an operator. Any other that is unavailable is an absent vendor, which is normal. */
public final class Faults {
    /** The role of a status that is about a bundle or its file, or about one that has gone. */
    public static final String BUNDLE = "bundle";

    private Faults() {}

    /** A bundle that was deployed and does not run. */
    public static Status bundle(String name, String why) {
        return new Status(BUNDLE, name, false, why);
    }

    /** A kind of which every revision has gone. */
    public static Status removed(String role, String kind, Version last) {
        return bundle(
                kind,
                ("The last revision of the %s %s, %s, was stopped or removed, so nothing of that kind serves. Deploy or start one"
                                + " again; if it is meant to stay away, hotbay:rescan forgets it.")
                        .formatted(kind, role, last));
    }

    public static boolean isFault(Status status) {
        return !status.available() && status.role().equals(BUNDLE);
    }
}
