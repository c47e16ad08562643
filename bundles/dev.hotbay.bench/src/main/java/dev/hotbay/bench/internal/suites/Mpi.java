package dev.hotbay.bench.internal.suites;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The MPI libraries that {@code allreduce.c} is compiled against. */
enum Mpi {
    OPEN_MPI("Open MPI", "openmpi", "open-mpi.org", "openmpi-bin libopenmpi-dev"),

    /** Through shared buffers in place of the kernel's single copy. Which is faster depends on the size and the machine. */
    OPEN_MPI_BUFFERED("Open MPI, buffered", "openmpi", "open-mpi.org", "openmpi-bin libopenmpi-dev"),

    MPICH("MPICH", "mpich", "HYDRA", "mpich libmpich-dev");

    final String title;
    private final String suffix;
    private final String versionMark;
    private final String packages;

    Mpi(String title, String suffix, String versionMark, String packages) {
        this.title = title;
        this.suffix = suffix;
        this.versionMark = versionMark;
        this.packages = packages;
    }

    /** What its samples are called. */
    String key() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** What the names of its ranks' pipes begin with. */
    Path pipes(Run run) {
        return run.folder.resolve(key());
    }

    /** Starts ranks that wait for a worker to give them their turns. */
    Processes.Child start(Run run, int ranks) throws IOException, InterruptedException {
        String ending = ending(run);
        Path program = run.folder.resolve("allreduce-" + suffix);
        if (!Files.exists(program)) {
            String source = run.extract("allreduce.c").toString();
            run.processes.run(
                    title + "'s compiler",
                    List.of("mpicc" + ending, "-O3", "-march=native", "-o", program.toString(), source));
        }
        List<String> command = new ArrayList<>(List.of("mpirun" + ending, "-n", String.valueOf(ranks)));
        boolean coreForEach = ranks <= Runtime.getRuntime().availableProcessors();
        if (this != MPICH) {
            command.addAll(List.of("--allow-run-as-root", "--oversubscribe"));
            command.addAll(List.of("--mca", "mpi_yield_when_idle", coreForEach ? "0" : "1"));
        } else if (coreForEach) {
            command.addAll(List.of("-bind-to", "core")); // Open MPI does so by itself.
        }
        if (this == OPEN_MPI_BUFFERED) {
            command.addAll(List.of("--mca", "btl_vader_single_copy_mechanism", "none"));
            command.addAll(List.of("--mca", "btl_vader_eager_limit", "32768"));
        }
        command.addAll(Run.KEEPING_MEMORY); // Each large call allocates a temporary.
        command.add(program.toString());
        command.add(pipes(run).toString());
        return run.processes.start(title, command);
    }

    /** What follows "mpicc" and "mpirun": Debian installs both libraries' programs side by side. */
    private String ending(Run run) throws IOException, InterruptedException {
        for (String ending : List.of("." + suffix, "")) {
            if (Processes.onPath("mpicc" + ending).isPresent()
                    && Processes.onPath("mpirun" + ending).isPresent()
                    && run.processes
                            .run(title, List.of("mpirun" + ending, "--version"))
                            .contains(versionMark)) {
                return ending;
            }
        }
        throw new IOException(title + " was not found: 'apt-get install gcc " + packages + "'.");
    }
}
