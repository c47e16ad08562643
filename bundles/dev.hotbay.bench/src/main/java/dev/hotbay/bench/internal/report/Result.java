package dev.hotbay.bench.internal.report;

import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One row of the report.
 *
 * @param target the least ratio that Hotbay sets itself, if there is one
 * @param emulated whether the device was an emulator, whose timings say nothing about hardware
 */
public record Result(
        String suite,
        String name,
        Unit unit,
        Side hotbay,
        Side peer,
        @Nullable Double target,
        boolean emulated) {
    /** Above 1 where Hotbay is better; absent unless both ran. */
    public @Nullable Double ratio() {
        Figure ours = hotbay.figure();
        Figure theirs = peer.figure();
        return ours == null || theirs == null ? null : theirs.median() / ours.median();
    }

    String remark() {
        return Stream.of(hotbay.remark(), peer.remark())
                .distinct()
                .collect(Collectors.joining(" "))
                .strip();
    }

    @Nullable
    Figure shown(Side side) {
        return side.figure() == null ? null : unit.fromMicros.apply(side.figure());
    }

    /** How a time is shown. */
    public record Unit(String symbol, Function<Figure, Figure> fromMicros) {
        public static final Unit MICROS = new Unit("us", Function.identity());
        public static final Unit MILLIS = new Unit("ms", figure -> figure.times(1e-3));

        /** The rate at which so many bytes moved. */
        public static Unit rate(long bytes) {
            return new Unit("GB/s", figure -> figure.asRate(bytes));
        }
    }
}
