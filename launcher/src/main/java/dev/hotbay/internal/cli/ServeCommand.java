package dev.hotbay.internal.cli;

import dev.hotbay.internal.container.Container;
import dev.hotbay.internal.shell.ShellServer;
import dev.hotbay.internal.shell.Sockets;
import dev.hotbay.shared.folder.PrivateFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "serve", description = "Runs until stopped, with the Gogo shell and a deploy folder.")
final class ServeCommand implements Callable<Integer> {
    private static final String FELIX = "org.apache.felix.";

    @Option(
            names = "--deploy",
            paramLabel = "DIR",
            description = "Installs the bundles, stacks, models and .cfg files put into DIR.")
    @Nullable
    Path deploy;

    @Mixin
    StartOptions start = new StartOptions();

    @Override
    public Integer call() throws InterruptedException {
        Logger log = LoggerFactory.getLogger("dev.hotbay.Hotbay");
        Container.Builder builder = Container.builder()
                .with("dev.hotbay.deploy")
                .with(
                        "org.osgi.service.log",
                        "org.osgi.service.event",
                        "jakarta.servlet-api",
                        "org.osgi.service.servlet")
                .with(FELIX + "metatype", FELIX + "healthcheck.api", FELIX + "healthcheck.core")
                .with(FELIX + "gogo.runtime", FELIX + "gogo.command", "dev.hotbay.console", FELIX + "gogo.shell")
                .property("felix.service.urlhandlers", "true")
                // The end of a terminal's input stops the server. A service's input ends at once, and must not.
                .property("gosh.args", Terminal.isTerminal(Terminal.INPUT) ? "" : "--noshutdown");
        if (deploy != null) {
            watch(builder, deploy);
        }
        try (Container container = start.start(builder);
                ShellServer _ = openShell(container, log)) {
            log.info("Serving{}", deploy == null ? "" : ", and watching " + deploy.toAbsolutePath());
            container.awaitStop();
        }
        return Main.DONE;
    }

    /** A server is of use without a shell, so it goes on if it cannot have one. */
    private static @Nullable ShellServer openShell(Container container, Logger log) {
        Path parent = PrivateFolder.socketParent();
        try {
            ShellServer shell = ShellServer.open(container.context(), new Sockets(parent));
            Runtime.getRuntime().addShutdownHook(new Thread(shell::close, "hotbay-shell-exit"));
            return shell;
        } catch (IOException e) {
            log.warn(
                    "'hotbay shell' cannot reach this server, as it cannot have a socket under {} ({}). Set {} to"
                            + " another folder, with a short path.",
                    parent,
                    e.getMessage(),
                    PrivateFolder.SOCKET_PARENT_VARIABLE);
            return null;
        }
    }

    private static void watch(Container.Builder builder, Path folder) {
        String name = folder.toAbsolutePath().toString();
        if (name.contains(",") || name.contains("${")) {
            throw new BadInputException("File Install cannot watch a folder with ',' or '${' in its path: " + name);
        }
        try {
            if (!Files.isDirectory(folder)) {
                Files.createDirectories(folder);
            }
        } catch (IOException _) {
            throw new BadInputException("The deploy folder " + folder + " is not a folder, and cannot be made one.");
        }
        builder.with(FELIX + "fileinstall")
                .property("felix.fileinstall.dir", name)
                .property("felix.fileinstall.poll", "500")
                .property("felix.fileinstall.noInitialDelay", "true")
                .property("felix.fileinstall.filter", "(?i)[^.].*\\.(jar|kar|onnx|cfg|config)")
                .property("felix.fileinstall.configEncoding", "UTF-8")
                .property("felix.fileinstall.log.level", "3")
                // The operator's files are theirs: a setting changed from the shell is not written back.
                .property("felix.fileinstall.enableConfigSave", "false");
    }
}
