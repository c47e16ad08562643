package dev.hotbay.bench.internal.report;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The report for a terminal. */
public final class Table {
    private static final MathContext DIGITS = new MathContext(3);

    private Table() {}

    public static String of(Report report) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("SUITE", "CASE", "UNIT", "HOTBAY", "PEER", "", "RATIO", "TARGET", "HEAP B/OP"));
        report.results().forEach(result -> rows.add(row(result)));
        int[] widths = IntStream.range(0, rows.getFirst().size())
                .map(column -> rows.stream()
                        .mapToInt(row -> row.get(column).length())
                        .max()
                        .orElseThrow())
                .toArray();
        List<String> lines = new ArrayList<>();
        report.setting().forEach((name, value) -> lines.add(name + ": " + value));
        lines.add("");
        for (List<String> row : rows) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < widths.length; column++) {
                line.append(row.get(column))
                        .repeat(' ', widths[column] - row.get(column).length() + 2);
            }
            lines.add(line.toString().stripTrailing());
        }
        lines.add("");
        lines.add(
                "Medians, with half the distance between the quartiles. A ratio above 1 means that Hotbay is better.");
        report.results().stream()
                .filter(result -> !result.remark().isEmpty())
                .map(result -> result.suite() + ": " + result.remark())
                .distinct()
                .forEach(lines::add);
        return String.join("\n", lines);
    }

    private static List<String> row(Result result) {
        Double ratio = result.ratio();
        Double target = result.target();
        Figure hotbay = result.shown(result.hotbay());
        Double heap = hotbay == null ? null : hotbay.heapBytes();
        return List.of(
                result.suite(),
                result.name() + (result.emulated() ? " (emulated)" : ""),
                result.unit().symbol(),
                figure(hotbay),
                figure(result.shown(result.peer())),
                result.peer().name(),
                ratio == null ? "-" : number(ratio),
                target == null ? "" : number(target) + (ratio == null ? "" : ratio >= target ? " met" : " MISSED"),
                heap == null ? "" : String.valueOf(Math.round(heap)));
    }

    private static String figure(@Nullable Figure figure) {
        return figure == null
                ? "-"
                : number(figure.median()) + " ±" + Math.round(50 * (figure.high() - figure.low()) / figure.median())
                        + "%";
    }

    private static String number(double value) {
        return BigDecimal.valueOf(value).round(DIGITS).stripTrailingZeros().toPlainString();
    }
}
