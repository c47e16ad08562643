package dev.hotbay.monitor.internal;

import dev.hotbay.core.Health.Finding;
import dev.hotbay.core.Health.Level;
import dev.hotbay.shared.text.Text;
import java.util.ArrayList;
import java.util.List;

/** Collects what one run of a check finds. */
final class Findings {
    private final String check;
    private final List<Finding> found = new ArrayList<>();

    Findings(String check) {
        this.check = check;
    }

    /** Messages quote names that users chose, which must not break a line of the log. */
    void add(Level level, String message) {
        found.add(new Finding(check, level, Text.printable(message)));
    }

    List<Finding> list() {
        return List.copyOf(found);
    }
}
