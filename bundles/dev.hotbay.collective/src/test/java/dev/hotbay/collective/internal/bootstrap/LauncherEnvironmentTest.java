package dev.hotbay.collective.internal.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LauncherEnvironmentTest {
    @ParameterizedTest
    @CsvSource({
        "'', 0, 1, 0, false",
        "RANK=1 WORLD_SIZE=2 SLURM_PROCID=0 SLURM_NTASKS=1, 1, 2, 1, false",
        "SLURM_PROCID=3 SLURM_NTASKS=4, 3, 4, 3, false",
        "RANK=1 SLURM_PROCID=3 SLURM_NTASKS=4 LOCAL_RANK=0, 3, 4, 3, false",
        "WORLD_SIZE=8 SLURM_PROCID=3, 0, 1, 0, false",
        "RANK=3 WORLD_SIZE=4 LOCAL_RANK=1 OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2, 3, 4, 1, false",
        "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_RANK=0 SLURM_PROCID=1 SLURM_NTASKS=2, 2, 4, 0, true",
        "SLURM_JOB_ID=9 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_PTY_PORT=40405, 0, 1, 0, false",
        "SLURM_JOB_ID=9 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_PTY_PORT=1 PMI_RANK=0 PMI_SIZE=4, 0, 1, 0, false",
        "SLURM_JOB_ID=9 SLURM_STEP_ID=1 SLURM_PROCID=3 SLURM_NTASKS=4 SLURM_PTY_PORT=40405, 3, 4, 3, false",
        "RANK=0 WORLD_SIZE=2 SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_PTY_PORT=40405, 0, 2, 0, false",
        "SLURM_JOB_ID=9 SLURM_STEP_ID=1 SLURM_PROCID=1 SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=2, 1, 2, 1, false",
        "PMI_RANK=1 PMI_SIZE=3 MPI_LOCALRANKID=0, 1, 3, 0, true",
        "HOTBAY_RANK=1 HOTBAY_WORLD_SIZE=2 RANK=5 WORLD_SIZE=8, 1, 2, 1, false",
        "SLURM_JOB_ID=9 SLURM_PROCID=0 SLURM_NTASKS=4, 0, 1, 0, false",
        "SLURM_JOB_ID=9 SLURM_STEP_ID=4294967290 SLURM_PROCID=0 SLURM_NTASKS=4, 0, 1, 0, false",
        "SLURM_PROCID=9 SLURM_NTASKS=16 SLURM_LOCALID=1 PMI_RANK=9 PMI_SIZE=16, 9, 16, 1, true",
        "SLURM_PROCID=1 SLURM_NTASKS=2 SLURM_LOCALID=0 PMI_RANK=1 PMI_SIZE=8 MPI_LOCALRANKID=1, 1, 8, 1, true",
        "SLURM_JOB_ID=9 SLURM_STEP_ID=0 SLURM_PROCID=2 SLURM_NTASKS=4 SLURM_LOCALID=0 PMIX_RANK=2, 2, 4, 0, true"
    })
    void readsTheInnermostLauncherAndNoOther(String variables, int rank, int size, int localRank, boolean byMpi) {
        LauncherEnvironment launch = discover(variables);
        assertThat(List.of(launch.rank(), launch.size(), launch.localRank(), launch.byMpi()))
                .containsExactly(rank, size, localRank, byMpi);
    }

    @ParameterizedTest
    @ValueSource(strings = {"RANK=2", "RANK=-1", "RANK=one", "RANK=99999999999"})
    void namesABadVariable(String variable) {
        assertThatThrownBy(() -> discover(variable + " WORLD_SIZE=2")).hasMessageContainingAll(variable, "from 0 to 1");
    }

    @Test
    void tellsJobsApart() {
        String job = discover("RANK=0 WORLD_SIZE=2 MASTER_PORT=1").job();
        assertThat(discover("RANK=1 WORLD_SIZE=2 MASTER_PORT=1").job()).isEqualTo(job);
        assertThat(discover("RANK=1 WORLD_SIZE=2 MASTER_PORT=2").job()).isNotEqualTo(job);
    }

    @ParameterizedTest
    @CsvSource({
        "MASTER_ADDR=a MASTER_PORT=1 TORCHELASTIC_RESTART_COUNT=1, MASTER_ADDR=a MASTER_PORT=1 TORCHELASTIC_RESTART_COUNT=0, true",
        "TORCHELASTIC_RUN_ID=x MASTER_ADDR=localhost, TORCHELASTIC_RUN_ID=x MASTER_ADDR=node0, true",
        "TORCHELASTIC_RUN_ID=x MASTER_ADDR=a, TORCHELASTIC_RUN_ID=y MASTER_ADDR=a, false",
        "TORCHELASTIC_RUN_ID=none MASTER_ADDR=a, TORCHELASTIC_RUN_ID=none MASTER_ADDR=b, false"
    })
    void knowsATorchrunJobByWhatAllItsNodesShare(String first, String second, boolean same) {
        String job = discover("RANK=0 WORLD_SIZE=2 " + first).job();
        assertThat(discover("RANK=1 WORLD_SIZE=2 " + second).job().equals(job)).isEqualTo(same);
    }

    @Test
    void takesTheJobOfTheLauncherWhoseRanksAScriptRenamed() {
        String slurm = " SLURM_JOB_ID=9 SLURM_STEP_ID=2 SLURM_PROCID=1 SLURM_NTASKS=2";
        assertThat(discover("RANK=1 WORLD_SIZE=2" + slurm).job()).isEqualTo("SLURM_JOB_ID=9 SLURM_STEP_ID=2");
        assertThat(discover("RANK=1 WORLD_SIZE=8" + slurm).job()).startsWith("process ");
    }

    @Test
    void firstTaskOfAnSrunTypedInAnInteractiveShellIsARank() throws IOException {
        String step = "SLURM_JOB_ID=9 SLURM_STEP_ID=1 SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_PTY_PORT=1 SLURM_TASK_PID=";
        Process withoutTerminal = new ProcessBuilder("cat").start();
        try {
            assertThat(discover(step + withoutTerminal.pid()).size()).isEqualTo(4);
            assertThat(discover(step + ProcessHandle.current().pid()).size()).isEqualTo(4);
        } finally {
            withoutTerminal.destroy();
        }
    }

    private static LauncherEnvironment discover(String variables) {
        return new LauncherEnvironment(Arrays.stream(variables.split(" "))
                .filter(pair -> !pair.isEmpty())
                .collect(Collectors.toMap(pair -> pair.split("=")[0], pair -> pair.split("=")[1])));
    }
}
