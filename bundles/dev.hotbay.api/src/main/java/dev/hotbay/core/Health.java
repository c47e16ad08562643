package dev.hotbay.core;

import java.util.Comparator;
import java.util.List;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Whether Hotbay can serve, for a program's own readiness probe. The findings are those of Hotbay's Felix Health
 * Checks, whose bundles it does not need. Any thread may call it.
 *
 * @since 1.1
 */
@ProviderType
public interface Health {
    /** {@return the findings of every check at this moment; it does not wait for a device} */
    Report check();

    /** How grave a finding is, from the best to the worst. */
    enum Level {
        /** Nothing is wrong. */
        OK,
        /** Hotbay serves, and something needs attention, such as a scope that is near its quota. */
        WARN,
        /** Something cannot serve until a bundle arrives, such as a driver. */
        TEMPORARILY_UNAVAILABLE,
        /** Something cannot serve until the process restarts, such as a lost device. */
        CRITICAL
    }

    /**
     * One thing that a check saw.
     *
     * @param check the name of the check, such as {@code devices} or {@code memory}
     * @param level how grave it is
     * @param message one line for an operator
     */
    record Finding(String check, Level level, String message) {}

    /**
     * What all the checks saw.
     *
     * @param findings the findings, check by check
     */
    record Report(List<Finding> findings) {
        /** Copies the findings. */
        public Report {
            findings = List.copyOf(findings);
        }

        /** {@return the worst level among the findings} */
        public Level level() {
            return findings.stream()
                    .map(Finding::level)
                    .max(Comparator.naturalOrder())
                    .orElse(Level.OK);
        }
    }
}
