package dev.hotbay.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The libraries at work are tested from outside the checkout, by examples/emulated-tests. */
class EmulatedStackTest {
    @Test
    void anotherPlatformIsNamedAndTheFailureIsNotRemembered() {
        String own = System.setProperty("os.arch", "riscv64");
        try {
            assertThatIllegalStateException()
                    .isThrownBy(EmulatedStack.ROCM::settings)
                    .withMessageContainingAll("Cannot emulate rocm", "Linux-riscv64", "mvn install");
        } finally {
            System.setProperty("os.arch", own);
        }

        var configurations = EmulatedStack.ASCEND.configurations();
        assertThat(configurations).containsOnlyKeys("hotbay.driver.ascend", "hotbay.collective.hccl");
        assertThat(Path.of(configurations.get("hotbay.driver.ascend").get("library")))
                .isRegularFile()
                .startsWith(Path.of(System.getProperty("java.io.tmpdir")));
    }
}
