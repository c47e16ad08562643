package dev.hotbay.itests.python;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.Hotbay;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.itests.Command;
import dev.hotbay.python.Python;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What takes a process of its own: how Python is found, and how the process ends. */
class ScriptTest {
    private static final Path EVERYTHING_ALIVE = Environment.SOURCES.resolve("exit_with_everything_alive.py");

    @TempDir
    Path folder;

    @Test
    void aScriptRunsInItsVirtualEnvironmentWithItsArgumentsAndStatus() throws IOException {
        Path venv = folder.resolve("my venv");
        Command.of(Environment.python(), "-m", "venv", "--without-pip", venv)
                .run()
                .succeeds();
        Files.writeString(folder.resolve("neighbour.py"), "WORD = 'n\u00e9ighbour'");
        Path script = Files.writeString(folder.resolve("script.py"), """
                \ufeffimport sys, threading, hotbay, neighbour
                print(__name__, sys.argv[1:], sys.prefix, neighbour.WORD, threading.current_thread().name)
                threading.Timer(0.1, lambda: print(hotbay.empty(1, "bool"))).start()
                sys.exit(7)
                """.replace("\n", "\r\n"));

        Command.Result result = Command.hotbay("run", script, "--json", "a b")
                .env("HOTBAY_PYTHON", null)
                .env("PATH", venv.resolve("bin") + ":" + System.getenv("PATH"))
                .env("PYTHONFAULTHANDLER", "1")
                .env("LC_ALL", "C")
                .run()
                .exitsWith(7);
        assertThat(result.out().lines())
                .containsExactly(
                        "__main__ ['--json', 'a b'] " + venv + " n\u00e9ighbour MainThread",
                        "<hotbay.Tensor bool[1] on host:0>");
        assertThat(result.err()).isEmpty();
    }

    @Test
    void pythonsWholeShutdownRunsWhileHotbayIsThere() {
        Command.Result result = Environment.hotbay("run", Environment.SOURCES.resolve("late_work.py"))
                .in(folder)
                .run()
                .exitsWith(3);
        assertThat(result.out().lines())
                .containsExactly("executor", "thread", "atexit", "destructor")
                .allSatisfy(stage ->
                        assertThat(folder.resolve(stage + ".safetensors")).isNotEmptyFile());
        assertThat(result.err()).isEmpty();
    }

    @Test
    void childProcessesImportHotbayAndAreRefusedOnlyItsUse() {
        Command.Result result = Environment.hotbay("run", Environment.SOURCES.resolve("child_processes.py"))
                .run()
                .succeeds();
        assertThat(result.out().lines())
                .containsExactly(
                        "spawn [4, 9] True",
                        "forkserver [4, 9] True",
                        "fork [4, 9] True",
                        "terminated -15",
                        "child 1.0 True",
                        "forked 5",
                        "restored True");
        assertThat(result.err()).isEmpty();
    }

    @Test
    void everyRankUsesTheDeviceThatTheSettingNames() throws IOException {
        Path script = Files.writeString(folder.resolve("where.py"), "import hotbay; print(hotbay.empty(1, 'bool'))");
        Command.Result result = Environment.hotbay(
                        "run", "--ranks", 2, "--emulate", "cuda", "--set", "device.preferred=cuda:2", script)
                .run()
                .succeeds();
        assertThat(result.out().lines()).hasSize(2).containsOnly("<hotbay.Tensor bool[1] on cuda:2>");
    }

    @Test
    void theDemoEndsByHandingNumPyATensor() {
        assertThat(Environment.hotbay("demo").run().succeeds().out())
                .containsSubsequence("squared in place to [1.0, 4.0, 9.0]", "All checks passed");
    }

    /** Returns from main with Hotbay still running. */
    static final class NeverCloses {
        public static void main(String[] args) {
            Hotbay hotbay = Hotbay.start();
            Device host = hotbay.service(Devices.class).get("host:0");
            hotbay.service(Python.class).run(host, Path.of(args[0]), List.of());
            Tensor imported =
                    hotbay.service(Python.class).call(host, "numpy.ones", 1).getFirst();
            long export =
                    host.allocate(DataType.UINT8, 1).toDlpack(Abi.VERSIONED).detach();
            MemorySegment struct = MemorySegment.ofAddress(export).reinterpret(24);
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                // Python is finalised first, and deleters are taken away last.
                while (struct.get(ValueLayout.JAVA_LONG, 16) != 0) {
                    LockSupport.parkNanos(1_000_000);
                }
                imported.close();
                System.out.println("closed after Python");
            }));
        }
    }

    @Test
    void theProcessExitsCleanlyWithTensorsAliveOnBothSides() {
        exitsCleanly(Environment.hotbay("run", EVERYTHING_ALIVE), "");
    }

    @Test
    void soItDoesWhenHotbayIsNeverClosedAndAnImportIsClosedAfterFinalisation() {
        Command java = Command.of(
                Path.of(System.getProperty("java.home"), "bin", "java"),
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-cp",
                System.getProperty("java.class.path"),
                NeverCloses.class.getName(),
                EVERYTHING_ALIVE);
        exitsCleanly(java.env("HOTBAY_PYTHON", Environment.python()), "closed after Python\n");
    }

    private void exitsCleanly(Command command, String lastWords) {
        Command.Result result = command.in(folder).run().succeeds();
        assertThat(result.out()).isEqualTo("finalised with 4.0\n" + lastWords);
        assertThat(result.err()).doesNotContain("Exception", "Error", "Fatal");
        assertThat(folder).as("where a crash log would be").isEmptyDirectory();
    }

    @Test
    void sigtermEndsTheProcessWhilePyTorchIsLoadedAndTheLockIsNeverReleased() throws IOException {
        Path script = Files.writeString(folder.resolve("stuck.py"), """
                import ctypes, torch
                libc = ctypes.PyDLL(None)
                libc.write(1, b"holding", 7)
                while True:
                    libc.sleep(1000)
                """);
        try (Command.Running running = Environment.hotbay("run", script).start()) {
            running.awaitText("holding");
            running.process().destroy();
            running.await().exitsWith(143);
        }
    }

    @Test
    void withoutPythonTheReasonIsGiven() throws IOException {
        Path script = Files.writeString(folder.resolve("script.py"), "");
        Command.Result result = Command.hotbay("run", script)
                .env("HOTBAY_PYTHON", folder.resolve("absent"))
                .run();
        assertThat(result.status()).isNotZero();
        assertThat(result.err().lines()).singleElement().asString().contains("absent", "HOTBAY_PYTHON");
    }
}
