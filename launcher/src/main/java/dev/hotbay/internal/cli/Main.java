package dev.hotbay.internal.cli;

import dev.hotbay.checkpoint.CheckpointException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The hotbay command. */
@Command(
        name = "hotbay",
        description = "Accelerator memory for long-running JVM servers.",
        synopsisSubcommandLabel = "COMMAND",
        versionProvider = Main.Version.class,
        subcommands = {
            DemoCommand.class,
            LoadCommand.class,
            InferCommand.class,
            RunCommand.class,
            ServeCommand.class,
            ShellCommand.class,
            DevicesCommand.class,
            VerifyCommand.class,
            BenchCommand.class
        },
        footer = {
            "In a checkout:",
            "  test     Runs all checks; --full adds the large downloads and soak counts.",
            "  dist     Makes the distribution under target/dist/.",
            "",
            "Exit status: 0 done, 1 failed, 2 bad input or usage."
        })
public final class Main {
    static final int DONE = 0;
    static final int FAILED = 1;
    static final int BAD_INPUT = 2;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    boolean help;

    @Option(names = "--version", versionHelp = true, description = "Shows the version.")
    boolean version;

    @Option(names = "--verbose", scope = ScopeType.INHERIT, description = "Logs in detail, and shows stack traces.")
    boolean verbose;

    private Main() {}

    public static void main(String[] arguments) {
        Ranks.dieWithLauncher();
        exit(run(arguments));
    }

    static int run(String... arguments) {
        Main main = new Main();
        CommandLine command = new CommandLine(main)
                // A file's name may begin with @, and a later option overrides an earlier one.
                .setExpandAtFiles(false)
                .setOverwrittenOptionsAllowed(true)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setErr(new PrintWriter(System.err, true, StandardCharsets.UTF_8))
                .setParameterExceptionHandler((e, _) -> usageError(e))
                .setExecutionExceptionHandler((e, _, _) -> main.report(e))
                .setExecutionStrategy(main::execute);
        // What follows the application's name is the application's own.
        command.getSubcommands().computeIfPresent("run", (_, run) -> run.setStopAtPositional(true));
        command.getSubcommands().computeIfPresent("shell", (_, shell) -> shell.setStopAtPositional(true));
        try {
            return command.execute(arguments);
        } catch (Error e) {
            return main.report(e);
        }
    }

    private static void exit(int status) {
        if (status != DONE && Ranks.isUnderMpirun()) {
            // An orderly exit finalises MPI, which waits for the other ranks. Without it, mpirun ends them at once.
            System.out.flush();
            Runtime.getRuntime().halt(status);
        }
        System.exit(status);
    }

    private int execute(ParseResult parsed) {
        CommandLine command = parsed.commandSpec().commandLine();
        if (!parsed.hasSubcommand() && !help && !version) {
            command.usage(command.getErr());
            return BAD_INPUT;
        }
        Terminal.configureLog(
                verbose,
                parsed.hasSubcommand() && parsed.subcommand().commandSpec().userObject() instanceof ServeCommand);
        return new CommandLine.RunLast().execute(parsed);
    }

    private static int usageError(ParameterException e) {
        String message = String.valueOf(e.getMessage());
        if (e instanceof UnmatchedArgumentException unmatched
                && e.getCommandLine().getParent() == null
                && !unmatched.isUnknownOption()) {
            String name = unmatched.getUnmatched().getFirst();
            message = List.of("test", "dist").contains(name)
                    ? "'" + name + "' works only in a checkout, as ./hotbay " + name
                    : "Unknown command '" + name + "'";
        }
        Terminal.error(message + ". See '" + e.getCommandLine().getCommandSpec().qualifiedName() + " --help'.");
        return BAD_INPUT;
    }

    private int report(Throwable e) {
        boolean badInput = e instanceof BadInputException || e instanceof CheckpointException;
        // Local ranks all see the same input, so one of them speaks for all.
        if (!badInput || Ranks.isFirst()) {
            Terminal.error((badInput ? "" : Ranks.label())
                    + (e instanceof Error || e.getMessage() == null ? e : e.getMessage()));
            if (verbose) {
                e.printStackTrace();
            }
        }
        return badInput ? BAD_INPUT : FAILED;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"hotbay " + Main.class.getPackage().getImplementationVersion()};
        }
    }
}
