package dev.hotbay.bench.internal.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ReportTest {
    @Test
    void aRateSwapsTheQuartilesOfItsTimes() {
        Figure micros = Figure.of(List.of(1000.0, 1.0, 4.0, 2.0, 8.0), List.of());

        assertThat(micros).isEqualTo(new Figure(4, 2, 8, 5, null));
        assertThat(micros.asRate(8000)).isEqualTo(new Figure(2, 1, 4, 5, null));
    }

    @Test
    void theFastestPeerCountsAndOneThatIsMissingIsStillNamed() {
        Side best = Side.fastest(List.of(Side.absent("a", "Install a."), side("b", 3), side("c", 2)));

        assertThat(best.name()).isEqualTo("c");
        assertThat(best.remark()).isEqualTo("Install a.");
    }

    @Test
    void aTargetIsJudgedOnlyWhereBothSidesRan() {
        String table = Table.of(new Report(
                Map.of(),
                List.of(
                        result("ahead", side("peer", 6)),
                        result("behind", side("peer", 3)),
                        result("alone", Side.absent("peer", "Install it.")))));

        assertThat(table)
                .containsPattern("ahead .* 3 +2 met\n")
                .containsPattern("behind .* 1.5 +2 MISSED\n")
                .containsPattern("alone .* - +2\n")
                .contains("Install it.");
    }

    @Test
    void textInTheDataCannotEndItsScript() throws IOException {
        Report report = new Report(Map.of("device", "</script><!--"), List.of());

        assertThat(Page.data(report)).doesNotContain("<").contains("\\u003c/script>");
    }

    private static Result result(String name, Side peer) {
        return new Result("suite", name, Result.Unit.MICROS, side("Hotbay", 2), peer, 2.0, false);
    }

    private static Side side(String name, double micros) {
        return new Side(name, Figure.of(List.of(micros), List.of()), "");
    }
}
