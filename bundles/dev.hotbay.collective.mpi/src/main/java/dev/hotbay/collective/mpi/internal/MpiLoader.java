package dev.hotbay.collective.mpi.internal;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.LibrarySearch;
import dev.hotbay.ffm.NativeAccess;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeLinkException;
import dev.hotbay.ffm.Scratch;
import java.util.Map;

/** Loads the MPI that belongs to the launcher of this process. */
final class MpiLoader {
    private static final CFunction SETENV = CFunction.of("setenv", JAVA_INT, ADDRESS, ADDRESS, JAVA_INT);

    /**
     * MPI's network layers install handlers for SIGSEGV as they load, to print a backtrace. The JVM raises that signal
     * in normal running, so it would die at its next null check.
     */
    private static final Map<String, String> NO_SIGNAL_HANDLERS = Map.of(
            "UCX_ERROR_SIGNALS", "",
            "UCX_DEBUG_SIGNO", "0",
            "OMPI_MCA_opal_signal", "",
            "IPATH_NO_BACKTRACE", "1",
            "HFI_NO_BACKTRACE", "1");

    private static final String REMEDY = " Install the launcher's MPI, or set collective.mpi.library to its path.";

    private MpiLoader() {}

    /** Throws {@link UnavailableException}, with the reason, if there is no launcher or no usable library. */
    static Mpi load(String configured, Map<String, String> environment) {
        String[] files = filesFor(environment);
        NativeAccess.denial().ifPresent(denial -> {
            throw new UnavailableException(denial);
        });
        NO_SIGNAL_HANDLERS.forEach(MpiLoader::setUnlessSet);
        LibrarySearch search = new LibrarySearch(configured, files).global();
        try {
            return new Mpi(search.find().orElseThrow(() -> new UnavailableException(search.reason() + REMEDY)));
        } catch (NativeLinkException unusable) {
            throw new UnavailableException(unusable.getMessage() + REMEDY, unusable);
        }
    }

    /** Under the other's launcher, either library would take each process for a world of its own. */
    static String[] filesFor(Map<String, String> environment) {
        if (environment.containsKey("OMPI_COMM_WORLD_SIZE")) {
            return new String[] {"libmpi.so.40"};
        }
        if (environment.containsKey("PMI_RANK") || environment.containsKey("PMI_ID")) {
            return new String[] {"libmpich.so.12", "libmpi.so.12"};
        }
        if (environment.containsKey("PMIX_RANK")) {
            return new String[] {"libmpi.so.40", "libmpich.so.12", "libmpi.so.12"};
        }
        throw new UnavailableException(
                "No MPI launcher started this process. Start it with mpirun, or srun --mpi=pmix.");
    }

    private static void setUnlessSet(String variable, String value) {
        try (Scratch name = Scratch.of(variable);
                Scratch text = Scratch.of(value)) {
            NativeLibrary.process().function(SETENV).call(name.address(), text.address(), 0);
        }
    }
}
