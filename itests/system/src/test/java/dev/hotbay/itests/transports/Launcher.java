package dev.hotbay.itests.transports;

import dev.hotbay.itests.Command;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The launchers of the two MPIs. */
enum Launcher {
    OPEN_MPI("mpirun.openmpi", "Open MPI"),
    MPICH("mpirun.mpich", "MPICH");

    private final String program;
    private final String product;

    Launcher(String program, String product) {
        this.program = program;
        this.product = product;
    }

    String product() {
        return product;
    }

    /** Ranks on this machine, which talk through shared memory; where that is allowed, on a network of their own. */
    Command onOneHost(int ranks, List<?> rank) {
        List<Object> words = new ArrayList<>();
        if (Support.mayCreateNamespaces()) {
            words.addAll(List.of("unshare", "--net", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh"));
        }
        words.addAll(mpirun(ranks));
        words.addAll(words(
                this == OPEN_MPI
                        ? "--mca btl self,vader --mca oob_tcp_if_include lo"
                        : "-hosts 127.0.0.1 -localhost 127.0.0.1 -genv UCX_TLS self,posix,sysv"));
        return Support.command(words, rank);
    }

    /**
     * Ranks 0 and 1 on the first of the hosts that two-hosts.sh creates, and rank 2 on the second, with TCP between them.
     * Without the right to create those, all three are on this machine.
     */
    Command onTwoHostsIfPossible(List<?> rank) {
        if (!Support.mayCreateNamespaces()) {
            return onOneHost(3, rank);
        }
        Path agent = Support.resource("on-host.sh");
        List<Object> words =
                new ArrayList<>(List.of("unshare", "--net", "--mount", "--uts", Support.resource("two-hosts.sh")));
        words.addAll(mpirun(3));
        words.addAll(
                this == OPEN_MPI
                        ? List.of(
                                "--host",
                                "10.9.0.1:2,10.9.0.2:1",
                                "--mca",
                                "btl",
                                "self,tcp",
                                "--mca",
                                "plm_rsh_agent",
                                agent)
                        : List.of(
                                "-hosts",
                                "10.9.0.1:2,10.9.0.2:1",
                                "-localhost",
                                "10.9.0.1",
                                "-launcher",
                                "rsh",
                                "-launcher-exec",
                                agent,
                                "-genv",
                                "UCX_TLS",
                                "self,tcp"));
        return Support.command(words, rank);
    }

    private List<String> mpirun(int ranks) {
        Support.require(
                Files.isExecutable(Path.of("/usr/bin", program)), program + " is missing. Run cnf/setup/mpi.sh.");
        return words(program + " -n " + ranks
                + (this == OPEN_MPI ? " --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1" : ""));
    }

    private static List<String> words(String line) {
        return List.of(line.split(" "));
    }
}
