package dev.hotbay.console.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class TableTest {
    @Test
    void columnsLineUpAndNamesStayText() {
        var table = new Table("SCOPE", "USED");
        table.add("a\033[2J", 1);
        assertThat(table.or("")).isEqualTo("SCOPE       USED\na\\u001b[2J  1");
    }

    @Test
    void anEmptyTableIsASentence() {
        assertThat(new Table("SCOPE").or("Nothing.")).isEqualTo("Nothing.");
    }

    @Test
    void sizesUseBinaryUnits() {
        assertThat(LongStream.of(0, 1023, 1024, 3L << 29, Long.MAX_VALUE).mapToObj(Table::size))
                .containsExactly("0 B", "1023 B", "1.0 KiB", "1.5 GiB", "8.0 EiB");
    }
}
