package dev.hotbay.bench.internal.report;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A median with its quartiles.
 *
 * @param heapBytes the median of the Java heap allocated for one operation, where a JVM did the work
 */
public record Figure(
        double median,
        double low,
        double high,
        int samples,
        @Nullable Double heapBytes) {
    public static Figure of(List<Double> values, List<Double> heapBytes) {
        return new Figure(
                quantile(values, 0.5),
                quantile(values, 0.25),
                quantile(values, 0.75),
                values.size(),
                heapBytes.isEmpty() ? null : quantile(heapBytes, 0.5));
    }

    /** From microseconds to gigabytes a second. */
    public Figure asRate(long bytes) {
        double scale = bytes / 1e3;
        return new Figure(scale / median, scale / high, scale / low, samples, heapBytes);
    }

    public Figure times(double factor) {
        return new Figure(median * factor, low * factor, high * factor, samples, heapBytes);
    }

    private static double quantile(List<Double> values, double share) {
        List<Double> sorted = values.stream().sorted().toList();
        double position = share * (sorted.size() - 1);
        double below = sorted.get((int) position);
        return below + (sorted.get((int) Math.ceil(position)) - below) * (position % 1);
    }
}
