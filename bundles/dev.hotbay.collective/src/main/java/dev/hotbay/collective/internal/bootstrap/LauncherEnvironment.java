package dev.hotbay.collective.internal.bootstrap;

import dev.hotbay.collective.CollectiveException;
import dev.hotbay.shared.text.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** This process's place among the ranks that one launcher started. Any thread may use it. */
public final class LauncherEnvironment {
    private static final Launcher HOTBAY =
            new Launcher("HOTBAY_RANK", "HOTBAY_WORLD_SIZE", "HOTBAY_RANK", List.of("HOTBAY_JOB"), List.of());

    // Not TORCHELASTIC_RESTART_COUNT: each node's agent counts only the restarts that it caused itself.
    private static final Launcher TORCHRUN = new Launcher(
            "RANK",
            "WORLD_SIZE",
            "LOCAL_RANK",
            List.of("TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT"),
            List.of());

    private static final Launcher OPEN_MPI = new Launcher(
            "OMPI_COMM_WORLD_RANK",
            "OMPI_COMM_WORLD_SIZE",
            "OMPI_COMM_WORLD_LOCAL_RANK",
            List.of("PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"),
            List.of("OMPI_COMM_WORLD_RANK"));
    private static final Launcher MPICH =
            new Launcher("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", List.of("PMI_JOBID"), List.of("PMI_RANK"));

    // With --preserve-env, SLURM_NTASKS stays the whole allocation's.
    private static final Launcher SLURM_STEP = slurm("SLURM_STEP_NUM_TASKS");
    private static final Launcher SLURM = slurm("SLURM_NTASKS");

    /** Innermost first: torchrun is started by mpirun or Slurm, and inherits their variables, not the reverse. */
    private static final List<Launcher> LAUNCHERS = List.of(HOTBAY, TORCHRUN, OPEN_MPI, MPICH, SLURM_STEP, SLURM);

    private final Map<String, String> variables;
    private final @Nullable Launcher launcher;
    private final int rank;
    private final int size;
    private final int localRank;
    private volatile @Nullable String job;

    /** Takes rank and size from one launcher's variables, and from no other's. */
    public LauncherEnvironment(Map<String, String> variables) {
        this.variables = variables;
        launcher = LAUNCHERS.stream()
                .filter(candidate -> isSet(candidate.rank()) && isSet(candidate.size()) && !isSlurmsPmi(candidate))
                .findFirst()
                .filter(found -> !found.rank().equals(SLURM.rank()) || !isSlurmShell())
                .orElse(null);
        size = launcher == null ? 1 : number(launcher.size(), 1, Integer.MAX_VALUE);
        rank = launcher == null ? 0 : number(launcher.rank(), 0, size - 1);
        localRank = launcher != null && isSet(launcher.localRank()) ? number(launcher.localRank(), 0, size - 1) : rank;
    }

    /** This process's rank in the world. */
    public int rank() {
        return rank;
    }

    /** The ranks in the world. */
    public int size() {
        return size;
    }

    /** This process's number among the ranks of its machine. */
    public int localRank() {
        return localRank;
    }

    /** Equal on all the ranks, whatever their nodes, and unlike any other running job's; empty without a launcher. */
    public String job() {
        String known = job;
        if (known == null) {
            known = launcher == null ? "" : findJob();
            job = known;
        }
        return known == null ? "no process" : known;
    }

    /** Whether MPI can reach the same ranks. */
    boolean byMpi() {
        return launcher != null && launcher.mpiMarks().stream().anyMatch(this::isSet);
    }

    /** A wrapper script may rename an outer launcher's rank and size; the job is then that launcher's. */
    private @Nullable String findJob() {
        return LAUNCHERS.stream()
                .dropWhile(candidate -> !candidate.equals(launcher))
                .filter(candidate -> candidate.equals(launcher)
                        || (value(candidate.rank()).equals("" + rank)
                                && value(candidate.size()).equals("" + size)))
                .map(this::jobOf)
                .filter(id -> !id.isEmpty())
                .findFirst()
                // None also while file descriptors are short, so that answer is not kept.
                .or(() -> ProcessHandle.current().parent().map(parent -> "process " + parent.pid()))
                .orElse(null);
    }

    private String jobOf(Launcher source) {
        // With static rendezvous each node names the master as it likes, so that counts only for want of a run id.
        boolean hasRunId = !List.of("", "none").contains(value("TORCHELASTIC_RUN_ID"));
        String id = source.job().stream()
                .filter(name -> isSet(name) && !(hasRunId && name.equals("MASTER_ADDR")))
                .map(name -> name + "=" + value(name))
                .collect(Collectors.joining(" "));
        return id.isEmpty() && source.equals(MPICH) ? hydraJob() : id;
    }

    /** Hydra sets no job id. Each node has a proxy of its own, and all are given the address of their mpiexec. */
    private static String hydraJob() {
        return Stream.iterate(
                        ProcessHandle.current().parent(),
                        Optional::isPresent,
                        process -> process.flatMap(ProcessHandle::parent))
                .flatMap(Optional::stream)
                .filter(process -> process.info().command().orElse("").contains("hydra"))
                .findFirst()
                .map(proxy -> {
                    List<String> arguments = List.of(proxy.info().arguments().orElse(new String[0]));
                    int at = arguments.indexOf("--control-port") + 1;
                    return at > 0 && at < arguments.size() ? "mpiexec " + arguments.get(at) : "process " + proxy.pid();
                })
                .orElse("");
    }

    /** With {@code --mpi=pmi2}, srun sets MPICH's variables too, all but the local rank. */
    private boolean isSlurmsPmi(Launcher candidate) {
        return candidate.equals(MPICH)
                && !isSet(MPICH.localRank())
                && isSet(SLURM.size())
                && value(MPICH.rank()).equals(value(SLURM.rank()));
    }

    /** A batch script or an interactive shell has the whole job's task count, but what it starts is one process. */
    private boolean isSlurmShell() {
        // The steps of sbatch and salloc have no number, or one just under 2^32.
        if (isSet("SLURM_JOB_ID") && !value("SLURM_STEP_ID").matches("[0-9]{1,9}")) {
            return true;
        }
        // srun --pty gives task 0 a terminal. But an srun that is typed there passes the variable on to real tasks.
        String task = value("SLURM_TASK_PID");
        if (!isSet("SLURM_PTY_PORT")
                || !value(SLURM.rank()).equals("0")
                || task.equals("" + ProcessHandle.current().pid())) {
            return false;
        }
        try {
            return Files.readSymbolicLink(Path.of("/proc", task, "fd/0")).startsWith("/dev/pts");
        } catch (IOException e) {
            return true;
        }
    }

    private String value(String name) {
        return variables.getOrDefault(name, "").strip();
    }

    private boolean isSet(String name) {
        return !value(name).isEmpty();
    }

    private int number(String name, int min, int max) {
        String text = value(name);
        long number = text.matches("[0-9]{1,10}") ? Long.parseLong(text) : -1;
        if (number < min || number > max) {
            throw new CollectiveException("The environment has " + name + "=" + Text.printable(text, 40)
                    + ", but it must be a whole number from " + min + " to " + max + ". Correct or unset it.");
        }
        return (int) number;
    }

    private static Launcher slurm(String size) {
        return new Launcher(
                "SLURM_PROCID",
                size,
                "SLURM_LOCALID",
                List.of("SLURM_JOB_ID", "SLURM_STEP_ID"),
                List.of("PMIX_RANK", "PMI_RANK"));
    }

    /** The names of one launcher's variables. */
    private record Launcher(String rank, String size, String localRank, List<String> job, List<String> mpiMarks) {}
}
