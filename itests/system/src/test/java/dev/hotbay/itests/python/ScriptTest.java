package dev.hotbay.itests.python;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What takes a process of its own: how Python is found, and how the process ends. */
class ScriptTest {
    @TempDir
    Path folder;

    @Test
    void aScriptRunsInItsVirtualEnvironmentWithItsArgumentsAndStatus() throws IOException {
        Path venv = folder.resolve("my venv");
        Command.of(Environment.python(), "-m", "venv", "--without-pip", venv).run().succeeds();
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
    void theProcessExitsCleanlyWithTensorsAliveOnBothSides() {
        Command.Result result = Environment.hotbay("run", Environment.SOURCES.resolve("exit_with_everything_alive.py"))
                .in(folder)
                .run()
                .succeeds();
        assertThat(result.out()).isEqualTo("finalised with 4.0\n");
        assertThat(result.err()).isEmpty();
        assertThat(folder).isEmptyDirectory();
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
        Command.Result result = Command.hotbay("run", script).env("HOTBAY_PYTHON", folder.resolve("absent")).run();
        assertThat(result.status()).isNotZero();
        assertThat(result.err().lines()).singleElement().asString().contains("absent", "HOTBAY_PYTHON");
    }
}
