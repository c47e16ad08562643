package dev.hotbay.itests.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.Command;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The limits that the manual states, under an ordinary machine's limits on open files and locked memory. */
class LimitsTest {
    @Test
    void theDocumentedLimitsCanBeReached(@TempDir Path folder) {
        List<String> limits = Command.FULL
                ? List.of("work", "transfers", "header", "tensors", "ranks")
                : List.of("work", "transfers");
        List<Object> line = new ArrayList<>(List.of("-c", "ulimit -n 1024 && ulimit -l 64 && exec \"$@\"", "sh"));
        line.addAll(List.of(Command.ROOT.resolve("hotbay"), "run", "--device", "host:0"));
        line.addAll(List.of(Command.ROOT.resolve("itests/system/src/test/resources/limits/AtTheLimit.java"), folder));
        line.addAll(limits);

        Command.Result run =
                Command.of("sh", line.toArray()).within(Duration.ofMinutes(5)).run();

        assertThat(run.succeeds().out().lines()).containsExactlyElementsOf(limits);
    }
}
