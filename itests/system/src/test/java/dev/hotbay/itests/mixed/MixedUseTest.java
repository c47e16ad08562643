package dev.hotbay.itests.mixed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Uses all the features at once, in seeded random sequences, and compares what happens with a model.
 *
 * <p>By default it runs a few fixed seeds. {@code -Dhotbay.mixed.seed=N} chooses the first, and
 * {@code -Dhotbay.mixed.duration=PT6M} goes on from there for that long on each platform. A seed fixes the steps, but
 * not how threads interleave, so a failure may take several runs to come back.
 */
class MixedUseTest {
    private static final int SEQUENCES = 14;

    @ParameterizedTest
    @EnumSource
    void featuresKeepTheirPromisesTogether(Platform platform, @TempDir Path folder) {
        assumeTrue(platform.isExpected(), "Run the scripts of cnf/setup.");
        long first = Long.getLong("hotbay.mixed.seed", 0);
        Duration duration = Duration.parse(System.getProperty("hotbay.mixed.duration", "PT0S"));
        long end = System.nanoTime() + duration.toNanos();
        try (var runner = new Runner(platform, folder)) {
            for (long seed = first; seed < first + SEQUENCES || System.nanoTime() - end < 0; seed++) {
                runner.run(seed);
            }
            System.out.println(runner);
            assertThat(runner.failures()).isEmpty();
            assertThat(runner.tally())
                    .as("how often each step was taken")
                    .doesNotContainValue(0)
                    .containsKeys("failure spread", "quota refused", "upgrade the driver", "stop the driver");
        }
    }
}
