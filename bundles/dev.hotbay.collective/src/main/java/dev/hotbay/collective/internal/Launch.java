package dev.hotbay.collective.internal;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.shared.text.Text;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * This process's place among the ranks that one launcher started.
 *
 * @param job equal on all these ranks, and unlike any other running job's; empty without a launcher
 * @param byMpi whether MPI can reach the same ranks
 */
record Launch(int rank, int size, int localRank, String job, boolean byMpi) {
    private static final Launch ALONE = new Launch(0, 1, 0, "", false);

    /** Innermost first: torchrun is started by mpirun or Slurm, and inherits their variables, not the reverse. */
    private static final List<Launcher> LAUNCHERS = List.of(
            new Launcher("HOTBAY_RANK", "HOTBAY_WORLD_SIZE", "HOTBAY_RANK", List.of("HOTBAY_JOB"), List.of()),
            new Launcher(
                    "RANK",
                    "WORLD_SIZE",
                    "LOCAL_RANK",
                    List.of("TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT", "MASTER_ADDR", "MASTER_PORT"),
                    List.of()),
            new Launcher(
                    "OMPI_COMM_WORLD_RANK",
                    "OMPI_COMM_WORLD_SIZE",
                    "OMPI_COMM_WORLD_LOCAL_RANK",
                    List.of("PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"),
                    List.of("OMPI_COMM_WORLD_RANK")),
            new Launcher("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", List.of("PMI_JOBID"), List.of("PMI_RANK")),
            new Launcher(
                    "SLURM_PROCID",
                    "SLURM_NTASKS",
                    "SLURM_LOCALID",
                    List.of("SLURM_JOB_ID", "SLURM_STEP_ID"),
                    List.of("PMIX_RANK", "PMI_RANK")));

    /** Reads the variables of one launcher, and of no other. */
    static Launch discover(Map<String, String> environment) {
        for (Launcher launcher : LAUNCHERS) {
            if (isSet(environment, launcher.rank)
                    && isSet(environment, launcher.size)
                    && !isSlurmsPmi(launcher, environment)) {
                return isBatchScript(launcher, environment) ? ALONE : launcher.read(environment);
            }
        }
        return ALONE;
    }

    /** With {@code --mpi=pmi2}, srun sets MPICH's variables too, all but the local rank. */
    private static boolean isSlurmsPmi(Launcher launcher, Map<String, String> environment) {
        return launcher.rank.equals("PMI_RANK")
                && !isSet(environment, launcher.localRank)
                && isSet(environment, "SLURM_NTASKS")
                && environment.getOrDefault("PMI_RANK", "").equals(environment.get("SLURM_PROCID"));
    }

    /**
     * A Slurm batch script, or the shell of salloc, has the whole job's task count, but is one process until it calls
     * srun. Such a step has no number, or one just under 2^32.
     */
    private static boolean isBatchScript(Launcher launcher, Map<String, String> environment) {
        return launcher.rank.equals("SLURM_PROCID")
                && isSet(environment, "SLURM_JOB_ID")
                && !environment.getOrDefault("SLURM_STEP_ID", "").strip().matches("[0-9]{1,9}");
    }

    private static boolean isSet(Map<String, String> environment, String name) {
        return !environment.getOrDefault(name, "").isBlank();
    }

    /** Stands in for a job id where the launcher gives none: MPICH's proxy, or else the parent. */
    private static String startingProcess() {
        Optional<ProcessHandle> parent = ProcessHandle.current().parent();
        return Stream.iterate(parent, Optional::isPresent, process -> process.flatMap(ProcessHandle::parent))
                .flatMap(Optional::stream)
                .filter(process -> process.info().command().orElse("").contains("hydra"))
                .findFirst()
                .or(() -> parent)
                .map(process -> "process " + process.pid())
                .orElse("no process");
    }

    /** The names of one launcher's variables. */
    private record Launcher(String rank, String size, String localRank, List<String> job, List<String> mpiMarks) {
        Launch read(Map<String, String> environment) {
            int ranks = number(environment, size, 1, Integer.MAX_VALUE);
            int own = number(environment, rank, 0, ranks - 1);
            int local = isSet(environment, localRank) ? number(environment, localRank, 0, ranks - 1) : own;
            String id = job.stream()
                    .filter(name -> isSet(environment, name))
                    .map(name -> name + "=" + environment.get(name))
                    .collect(Collectors.joining(" "));
            boolean byMpi = mpiMarks.stream().anyMatch(name -> isSet(environment, name));
            return new Launch(own, ranks, local, id.isEmpty() ? startingProcess() : id, byMpi);
        }

        private static int number(Map<String, String> environment, String name, int min, int max) {
            String text = environment.getOrDefault(name, "").strip();
            long value = text.matches("[0-9]{1,10}") ? Long.parseLong(text) : -1;
            if (value < min || value > max) {
                throw new CollectiveException("The environment has " + name + "=" + Text.printable(text, 40)
                        + ", but it must be a whole number from " + min + " to " + max + ". Correct or unset it.");
            }
            return (int) value;
        }
    }
}
