package dev.hotbay.bench.internal.suites;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The interpreter that the Python peers run in, and what it has installed. */
final class PythonPeers {
    private static final String FIND =
            "import importlib.util as u, sys; print(*(m for m in sys.argv[1:] if u.find_spec(m)))";

    private final Run run;
    private @Nullable List<String> modules;

    PythonPeers(Run run) {
        this.run = run;
    }

    /** The one that the user named, else the one that the tests installed, else the one on the path. */
    String executable() {
        Map<String, String> environment = System.getenv();
        String caches = environment.getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache");
        Path installed = Path.of(environment.getOrDefault("HOTBAY_CACHE", caches + "/hotbay"), "python/bin/python");
        return run.arguments
                .find("python")
                .filter(name -> !name.isBlank())
                .orElse(Files.isExecutable(installed) ? installed.toString() : "python3");
    }

    /** Which of these modules are missing and how to install them; empty if none is. */
    String missing(String... needed) throws InterruptedException {
        List<String> present = modules();
        List<String> absent =
                Stream.of(needed).filter(module -> !present.contains(module)).toList();
        return absent.isEmpty()
                ? ""
                : "No Python with " + String.join(" and ", absent) + " was found: 'pip install "
                        + String.join(" ", absent) + "', or point HOTBAY_PYTHON at another.";
    }

    /** The command that runs one of the peers' scripts. It throws if a module is missing. */
    List<String> command(String script, String... needed) throws IOException, InterruptedException {
        String missing = missing(needed);
        if (!missing.isEmpty()) {
            throw new IOException(missing);
        }
        return List.of(executable(), run.extract(script).toString());
    }

    /**
     * The same, with memory kept and on huge pages, as Hotbay's is. OpenMP's threads stop spinning soon, so that they
     * leave Hotbay its turn.
     */
    List<String> atItsBest(String script, String... needed) throws IOException, InterruptedException {
        List<String> prefix = Run.with(Run.KEEPING_MEMORY, "THP_MEM_ALLOC_ENABLE=1", "KMP_BLOCKTIME=1");
        return Stream.concat(prefix.stream(), command(script, needed).stream()).toList();
    }

    private List<String> modules() throws InterruptedException {
        if (modules == null) {
            try {
                List<String> command = List.of(executable(), "-c", FIND, "numpy", "torch", "safetensors");
                modules = List.of(run.processes.run("Python", command).strip().split(" ", -1));
            } catch (IOException _) {
                modules = List.of();
            }
        }
        return modules;
    }
}
