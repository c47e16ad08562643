package dev.hotbay.internal.cli;

import dev.hotbay.internal.shell.Outcome;
import dev.hotbay.internal.shell.ShellClient;
import dev.hotbay.internal.shell.Sockets;
import dev.hotbay.shared.folder.PrivateFolder;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "shell", description = "Opens the shell of a running serve, or runs one command in it.")
final class ShellCommand implements Callable<Integer> {
    @Option(names = "--pid", paramLabel = "PID", description = "The server's process id, if you run several.")
    @Nullable
    Long pid;

    @Parameters(
            paramLabel = "COMMAND",
            description = "Such as hotbay:drivers. Without one, commands are read from input.")
    List<String> words = new ArrayList<>();

    // Unlike System.out, these throw when the reader has gone, which ends the command.
    private final OutputStream out = new FileOutputStream(FileDescriptor.out);
    private final OutputStream err = new FileOutputStream(FileDescriptor.err);

    @Override
    public Integer call() throws IOException {
        var sockets = new Sockets(PrivateFolder.socketParent());
        try (var client = new ShellClient(sockets, choose(sockets))) {
            return words.isEmpty() ? converse(client) : status(client.run(command(), out, err));
        } catch (IllegalArgumentException e) {
            throw new BadInputException(e);
        }
    }

    private long choose(Sockets sockets) throws IOException {
        List<Long> servers = sockets.servers();
        String all = servers.stream().map(String::valueOf).collect(Collectors.joining(", "));
        if (servers.isEmpty()) {
            throw new IOException(
                    ("No server of this user is running: %s has no socket. Start 'hotbay serve', or run this as"
                                    + " the server's user and with its %s.")
                            .formatted(sockets.folder(), PrivateFolder.SOCKET_PARENT_VARIABLE));
        }
        if (pid != null && !servers.contains(pid)) {
            throw new BadInputException("Process " + pid + " is no server of this user. These are: " + all + ".");
        }
        if (pid == null && servers.size() > 1) {
            throw new BadInputException("Several servers are running. Choose one with --pid: " + all + ".");
        }
        return pid != null ? pid : servers.getFirst();
    }

    /** One argument is a line of Gogo. Of several, each stays one word, whatever is in it. */
    private String command() {
        return words.size() == 1
                ? words.getFirst()
                : words.stream().map(ShellCommand::quote).collect(Collectors.joining(" "));
    }

    private static String quote(String word) {
        if (word.matches("[\\w:./@+,-]+")) {
            return word;
        }
        // Gogo reads no apostrophe inside quotes of either kind.
        return word.contains("'") ? word.replaceAll("[\\W&&\\p{ASCII}]", "\\\\$0") : "'" + word + "'";
    }

    /** A terminal's session succeeds whatever was typed. A script goes on after a failure, and ends with its status. */
    private int converse(ShellClient client) throws IOException {
        boolean terminal = Terminal.isTerminal(Terminal.INPUT);
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        int status = Main.DONE;
        StringBuilder command = new StringBuilder();
        for (Outcome outcome = Outcome.DONE; outcome != Outcome.EXIT; ) {
            if (terminal) {
                System.err.print(command.isEmpty() ? "g! " : "> ");
            }
            String line = input.readLine();
            if (line == null) {
                status = Math.max(status, outcome == Outcome.INCOMPLETE ? status(outcome) : Main.DONE);
                break;
            }
            outcome = client.run(command.append(line).toString(), out, err);
            if (outcome == Outcome.INCOMPLETE) {
                command.append('\n');
            } else {
                command.setLength(0);
                status = Math.max(status, status(outcome));
            }
        }
        return terminal ? Main.DONE : status;
    }

    private static int status(Outcome outcome) {
        return switch (outcome) {
            case DONE, EXIT -> Main.DONE;
            case FAILED -> Main.FAILED;
            case MALFORMED -> Main.BAD_INPUT;
            case INCOMPLETE -> throw new BadInputException("The command ends inside a quote or a bracket. Close it.");
        };
    }
}
