package dev.hotbay.internal.cli;

import dev.hotbay.conformance.Conformance.Outcome;
import dev.hotbay.conformance.Conformance.Result;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;

/**
 * One check in the report of {@code verify}.
 *
 * @param evidence texts by their field's name, such as {@code route}, {@code stack} and {@code log}
 */
record CheckRecord(Result result, Duration duration, Map<String, String> evidence) {
    static String status(Result result) {
        return result.outcome().name().toLowerCase(Locale.ROOT);
    }

    boolean failed() {
        return result.outcome() == Outcome.FAILED;
    }
}
