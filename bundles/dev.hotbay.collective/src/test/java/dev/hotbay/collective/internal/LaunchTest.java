package dev.hotbay.collective.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LaunchTest {
    @ParameterizedTest
    @CsvSource({
        "'', 0, 1, 0, false",
        "RANK=1 WORLD_SIZE=2 SLURM_PROCID=0 SLURM_NTASKS=1, 1, 2, 1, false",
        "SLURM_PROCID=3 SLURM_NTASKS=4, 3, 4, 3, false",
        "RANK=1 SLURM_PROCID=3 SLURM_NTASKS=4 LOCAL_RANK=0, 3, 4, 3, false",
        "WORLD_SIZE=8 SLURM_PROCID=3, 0, 1, 0, false",
        "RANK=3 WORLD_SIZE=4 LOCAL_RANK=1 OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2, 3, 4, 1, false",
        "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_RANK=0 SLURM_PROCID=1 SLURM_NTASKS=2, 2, 4, 0, true",
        "PMI_RANK=1 PMI_SIZE=3 MPI_LOCALRANKID=0, 1, 3, 0, true",
        "HOTBAY_RANK=1 HOTBAY_WORLD_SIZE=2 RANK=5 WORLD_SIZE=8, 1, 2, 1, false",
        "SLURM_JOB_ID=9 SLURM_PROCID=0 SLURM_NTASKS=4, 0, 1, 0, false",
        "SLURM_JOB_ID=9 SLURM_STEP_ID=4294967290 SLURM_PROCID=0 SLURM_NTASKS=4, 0, 1, 0, false",
        "SLURM_PROCID=9 SLURM_NTASKS=16 SLURM_LOCALID=1 PMI_RANK=9 PMI_SIZE=16, 9, 16, 1, true",
        "SLURM_PROCID=1 SLURM_NTASKS=2 SLURM_LOCALID=0 PMI_RANK=1 PMI_SIZE=8 MPI_LOCALRANKID=1, 1, 8, 1, true",
        "SLURM_JOB_ID=9 SLURM_STEP_ID=0 SLURM_PROCID=2 SLURM_NTASKS=4 SLURM_LOCALID=0 PMIX_RANK=2, 2, 4, 0, true"
    })
    void readsTheInnermostLauncherAndNoOther(String variables, int rank, int size, int localRank, boolean byMpi) {
        Launch launch = discover(variables);
        assertThat(launch).isEqualTo(new Launch(rank, size, localRank, launch.job(), byMpi));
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

    private static Launch discover(String variables) {
        return Launch.discover(Arrays.stream(variables.split(" "))
                .filter(pair -> !pair.isEmpty())
                .collect(Collectors.toMap(pair -> pair.split("=")[0], pair -> pair.split("=")[1])));
    }
}
