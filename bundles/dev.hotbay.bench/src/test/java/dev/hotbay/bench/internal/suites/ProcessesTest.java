package dev.hotbay.bench.internal.suites;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProcessesTest {
    @TempDir
    Path folder;

    @Test
    void aProcessThatHangsIsEndedAndItsOutputKept() throws Exception {
        try (Processes processes = new Processes(folder)) {
            processes.endWithin(Duration.ofSeconds(1));

            assertThatIOException()
                    .isThrownBy(
                            () -> processes.run("The peer", List.of("sh", "-c", "echo stuck-$$ >&2; exec sleep 600")))
                    .withMessageContaining("The peer did not end within");

            String pid = processes.failures().replaceFirst("(?s).*stuck-(\\d+).*", "$1");
            assertThat(pid).containsOnlyDigits();
            ProcessHandle.of(Long.parseLong(pid))
                    .ifPresent(process -> process.onExit().join());
        }
    }

    @Test
    void nothingStartsOnceTheTimeIsUp() {
        Path mark = folder.resolve("started");
        try (Processes processes = new Processes(folder)) {
            processes.endWithin(Duration.ZERO);

            assertThatIOException()
                    .isThrownBy(() -> processes.run("The peer", List.of("touch", mark.toString())))
                    .withMessageContaining("no time was left");
        }
        assertThat(Files.exists(mark)).isFalse();
    }
}
