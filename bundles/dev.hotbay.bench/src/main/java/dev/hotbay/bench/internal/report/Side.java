package dev.hotbay.bench.internal.report;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One contender in a case.
 *
 * @param figure in microseconds; absent if it could not run
 * @param remark why it could not, and the remedy
 */
public record Side(String name, @Nullable Figure figure, String remark) {
    public static Side absent(String name, String remark) {
        return new Side(name, null, remark);
    }

    /** The fastest of those that ran. It says so if another did not, as that one might have been faster. */
    public static Side fastest(List<Side> sides) {
        String remarks = sides.stream()
                .map(Side::remark)
                .filter(remark -> !remark.isEmpty())
                .distinct()
                .collect(Collectors.joining(" "));
        Side best = Collections.min(
                sides,
                Comparator.comparingDouble(side -> side.figure == null ? Double.MAX_VALUE : side.figure.median()));
        return new Side(best.name, best.figure, remarks);
    }
}
