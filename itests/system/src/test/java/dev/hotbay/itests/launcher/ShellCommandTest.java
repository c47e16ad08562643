package dev.hotbay.itests.launcher;

import static dev.hotbay.itests.Command.hotbay;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.internal.shell.Outcome;
import dev.hotbay.internal.shell.ShellClient;
import dev.hotbay.internal.shell.Sockets;
import dev.hotbay.itests.Command;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShellCommandTest {
    private static final String SOCKETS = "HOTBAY_SOCKET_DIR";

    @TempDir
    Path parent;

    @Test
    void aServerWithNoInputServesShellsAndLeavesNothing() throws IOException {
        var sockets = new Sockets(parent);
        try (Command.Running server = Command.of("sh", "-c", "exec \"$0\" serve <&-", Command.ROOT.resolve("hotbay"))
                        .env(SOCKETS, parent)
                        .start();
                Command.Running killed = hotbay("serve").env(SOCKETS, parent).start()) {
            server.awaitText("Serving");
            killed.awaitText("Serving");
            long pid = server.process().pid();
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(sockets.folder())))
                    .isEqualTo("rwx------");
            assertThat(shell("lb").run().refusal()).contains("--pid", Long.toString(pid));
            assertThat(shell("--pid", pid, "echo", "it's $a; b", "c=d")
                            .run()
                            .succeeds()
                            .out())
                    .isEqualTo("it's $a; b c=d\n");

            killed.process().destroyForcibly();
            killed.await();
            try (Command.Running script = shell().start()) {
                script.type("stop 9999\nif { true } {\n hotbay:drivers }\nexit 0\necho unreached");
                Command.Result result = script.await().exitsWith(1);
                assertThat(result.out()).containsPattern("driver +host +yes").doesNotContain("unreached");
                assertThat(result.err()).contains("hotbay: Cannot coerce stop");
            }
            assertThat(sockets.folder().toFile().list()).containsExactly(Long.toString(pid));

            try (Command.Running sleeper = shell("echo asleep; (new java.util.concurrent.LinkedTransferQueue) take")
                            .start();
                    var other = new ShellClient(sockets, pid)) {
                sleeper.awaitText("asleep");
                assertThat(run(other, "x = 'né'; echo $x", Outcome.DONE)).isEqualTo("né\n");
                assertThat(run(other, "absent", Outcome.MALFORMED)).contains("absent", "help");
                assertThat(run(other, "hotbay:verify absent:0", Outcome.FAILED)).contains("absent:0");
                run(other, "echo 'open", Outcome.INCOMPLETE);
                server.await("the command to block", () -> sleepers(other) == 1);
                sleeper.process().destroyForcibly();
                server.await("the command to end with its shell", () -> sleepers(other) == 0);

                run(other, "each (bundles) { if { ($it toString) contains driver.host } { $it stop } }", Outcome.DONE);
                assertThat(server.err()).as("the server's own log").contains("The last revision of the host driver");
                run(other, "stop 0", Outcome.DONE);
            }
            server.await().succeeds();
        }
        assertThat(shell("lb").run().exitsWith(1).err()).contains("No server", "hotbay serve");
        assertThat(parent).isEmptyDirectory();
    }

    private Command shell(Object... arguments) {
        Object[] words = new Object[arguments.length + 1];
        words[0] = "shell";
        System.arraycopy(arguments, 0, words, 1, arguments.length);
        return hotbay(words).env(SOCKETS, parent);
    }

    private static long sleepers(ShellClient client) {
        String stacks = run(
                client,
                "each ((((bundle 0) loadClass java.lang.Thread) allStackTraces) values) { each $it { echo $it } }; echo",
                Outcome.DONE);
        return stacks.lines()
                .filter(line -> line.contains("LinkedTransferQueue.take("))
                .count();
    }

    private static String run(ShellClient client, String command, Outcome expected) {
        var text = new ByteArrayOutputStream();
        try {
            Outcome outcome = client.run(command, text, text);
            assertThat(outcome).as("%s: %s", command, text).isEqualTo(expected);
            return text.toString(StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
