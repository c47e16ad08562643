package dev.hotbay.itests.transports;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.Command;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A job of its own, since each of its ranks ends with MPI disabled. {@link MpiRank} holds the assertions. */
class MpiLeavingTest {
    @Test
    void peersFailAtOnceWhenTheTransportLeavesAndAnAbortEndsASplit(@TempDir Path folder) {
        Command.Result result = Launcher.OPEN_MPI
                .onOneHost(3, Support.java(MpiRank.class, "leaving", folder))
                .run();
        assertThat(result.out()).as("%s", result).contains("rank 0 passed", "rank 1 passed", "rank 2 passed");
    }
}
