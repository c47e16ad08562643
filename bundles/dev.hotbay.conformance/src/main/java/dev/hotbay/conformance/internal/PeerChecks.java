package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.python.Python;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;

/**
 * Hotbay lives in one process with PyTorch and CuPy. The checks themselves are in {@code peer_checks.py}. They need
 * idle devices, as the libraries stay loaded, synchronise whole devices and capture in the global mode.
 */
final class PeerChecks {
    private static final String MODULE = "_hotbay_peer_checks";
    private static final String COMMAND_CLASS = "dev.hotbay.internal.cli.Main";
    private static final String PID_PREFIX = "hotbay.";

    /** The elements in each tensor of {@code peer_checks.py}. */
    private static final int COUNT = 4096;

    private PeerChecks() {}

    static List<Check> all() {
        return Stream.of("torch", "cupy")
                .flatMap(library -> Stream.of(
                        inPython(library, "tensors-cross-without-a-copy"),
                        inPython(library, "late-consumer-is-waited-for"),
                        inPython(library, "late-producer-is-waited-for"),
                        inPython(library, "capture-is-not-broken"),
                        Check.alone(library + ".takes-pinned-tensors", trial -> pinned(trial, library)),
                        Check.alone(library + ".loads-in-either-order", trial -> bothOrders(trial, library))))
                .toList();
    }

    private static Check inPython(String library, String name) {
        return Check.alone(library + "." + name, trial -> call(trial, library, name.replace('-', '_')));
    }

    private static void pinned(Trial trial, String library) throws IOException {
        Buffer buffer = trial.own(trial.device().allocatePinned((long) Float.BYTES * COUNT));
        Tensor tensor = trial.own(buffer.tensor(DataType.FLOAT32, COUNT));
        call(trial, library, "takes_pinned_tensors", tensor);
    }

    /** A library cannot be unloaded, so each order gets a Hotbay of its own. */
    private static void bothOrders(Trial trial, String library) throws Exception {
        String python = String.valueOf(call(trial, library, "").get("python"));
        if (ClassLoader.getSystemResource(COMMAND_CLASS.replace('.', '/') + ".class") == null) {
            throw new Trial.Skipped("It starts the hotbay command, which this JVM's class path lacks.");
        }
        Path folder = trial.folder();
        Path script = Files.writeString(folder.resolve("peer_checks.py"), source());
        Map<String, Process> children = new LinkedHashMap<>();
        for (String order : List.of("first", "last")) {
            List<String> command = hotbayRun(trial);
            command.addAll(List.of("--set", "python.executable=" + python, script.toString(), library, order));
            Process child = new ProcessBuilder(command)
                    .directory(folder.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(folder.resolve(order).toFile())
                    .start();
            trial.own(() -> child.destroyForcibly().waitFor());
            children.put(order, child);
        }
        for (var child : children.entrySet()) {
            int status = child.getValue().waitFor();
            String output = new String(Files.readAllBytes(folder.resolve(child.getKey())), StandardCharsets.UTF_8);
            expect(
                    status == 0,
                    "With " + library + " loaded " + child.getKey() + ", a script ended with status " + status + ": "
                            + output.substring(Math.max(0, output.length() - 1500))
                                    .strip());
        }
    }

    /** The command, with this device and the libraries that this Hotbay was told to use. */
    private static List<String> hotbayRun(Trial trial) throws IOException, InvalidSyntaxException {
        List<String> classPath = Stream.of(
                        System.getProperty("java.class.path", "").split(":", -1))
                .map(entry -> Path.of(entry).toAbsolutePath().toString())
                .toList();
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"),
                "-cp",
                String.join(":", classPath),
                COMMAND_CLASS,
                "run",
                "--device",
                trial.device().id()));
        Configuration[] configured =
                trial.service(ConfigurationAdmin.class).listConfigurations("(&(service.pid=hotbay.*)(library=*))");
        for (Configuration each : Objects.requireNonNullElse(configured, new Configuration[0])) {
            String library = String.valueOf(each.getProperties().get("library"));
            String absolute =
                    library.contains("/") ? Path.of(library).toAbsolutePath().toString() : library;
            command.addAll(List.of("--set", each.getPid().substring(PID_PREFIX.length()) + ".library=" + absolute));
        }
        return command;
    }

    /** Without a check's name, it only finds the library. */
    private static Map<?, ?> call(Trial trial, String library, String check, Tensor... tensors) throws IOException {
        Python python = trial.service(Python.class);
        if (!python.canImport(library)) {
            throw new Trial.Skipped("Python has no " + library + ", or there is no Python. HOTBAY_PYTHON chooses one.");
        }
        python.define(MODULE, source());
        Object[] arguments =
                Stream.concat(Stream.of(library, check), Stream.of(tensors)).toArray();
        Map<?, ?> outcome = python.call(Map.class, trial.device(), MODULE + ".check", arguments);
        if (outcome.get("absent") instanceof String reason) {
            throw new Trial.Skipped(reason);
        }
        trial.route(String.valueOf(outcome.get("route")));
        expect(!outcome.containsKey("failure"), String.valueOf(outcome.get("failure")));
        return outcome;
    }

    private static String source() throws IOException {
        try (InputStream in = Objects.requireNonNull(PeerChecks.class.getResourceAsStream("peer_checks.py"))) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        }
    }
}
