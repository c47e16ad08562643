package dev.hotbay.itests.osgi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.osgi.app.Load;
import dev.hotbay.itests.osgi.app.LoadActivator;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** A server in a process of its own, handled as an operator would: through its deploy folder. */
final class Server implements AutoCloseable {
    private final Path deploy;
    private final Path reportFile;
    private final Path output;
    private final Process process;

    Server(ProcessBuilder command, Path deploy) throws IOException {
        this.deploy = Files.createDirectories(deploy);
        this.reportFile = deploy.resolveSibling("load.properties");
        this.output = deploy.resolveSibling("output.txt");
        command.environment().put(LoadActivator.REPORT, reportFile.toString());
        command.environment().put("HOTBAY_SOCKET_DIR", deploy.getParent().toString());
        command.environment().put("JAVA_HOME", System.getProperty("java.home"));
        process = command.redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
    }

    /** Starts the load, upgrades the host driver twice beneath it, and changes a setting. */
    void upgradeUnderLoad() throws Exception {
        drop("load.jar", loadBundle());
        awaitReport("pins48MiB", "true");
        drop("host-1.1.1.jar", Jars.revision("driver.host", "1.1.1"));
        awaitReport("status", "1.1.1 is serving");
        drop("host-1.1.2.jar", Jars.revision("driver.host", "1.1.2"));
        awaitReport("status", "1.1.2 is serving");
        Files.delete(deploy.resolve("host-1.1.1.jar"));
        await("the old revision is gone", () -> !report("bundles").contains("driver.host/1.1.1"));

        drop("hotbay.pinned.cfg", (Character.toString(0xFEFF) + "max_bytes = 32m \r\n").getBytes(UTF_8));
        awaitReport("pins48MiB", "false");
        long rounds = Long.parseLong(report("rounds"));
        await("the load goes on", () -> Long.parseLong(report("rounds")) > rounds + 100);
        assertThat(report("failures")).isEqualTo("[]");
    }

    void type(String line) throws IOException {
        process.getOutputStream().write((line + "\n").getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    String output() throws IOException {
        return new String(Files.readAllBytes(output), UTF_8);
    }

    String report(String key) throws IOException {
        var report = new Properties();
        if (Files.exists(reportFile)) {
            report.load(new ByteArrayInputStream(Files.readAllBytes(reportFile)));
        }
        return report.getProperty(key, "");
    }

    /** The inodes of the TCP sockets on which the process listens. */
    List<String> listeningSockets() throws IOException {
        Path proc = Path.of("/proc", Long.toString(process.pid()));
        Set<String> open = new HashSet<>();
        try (Stream<Path> descriptors = Files.list(proc.resolve("fd"))) {
            for (Path descriptor : descriptors.toList()) {
                try {
                    open.add(Files.readSymbolicLink(descriptor).toString());
                } catch (IOException ignored) {
                    // It was closed meanwhile.
                }
            }
        }
        List<String> listening = new ArrayList<>();
        for (Path table : Stream.of("net/tcp", "net/tcp6")
                .map(proc::resolve)
                .filter(Files::exists)
                .toList()) {
            Files.readAllLines(table).stream()
                    .map(row -> row.strip().split("\\s+"))
                    .filter(row -> row[3].equals("0A") && open.contains("socket:[" + row[9] + "]"))
                    .forEach(row -> listening.add(row[9]));
        }
        return listening;
    }

    /** Sends SIGTERM, and sees that the application was stopped in good order. */
    void terminate() throws Exception {
        process.toHandle().destroy();
        assertThat(process.waitFor(Await.LIMIT)).as("ended").isTrue();
        assertThat(report("stopped")).as(output()).isEqualTo("true");
        assertThat(report("failures")).isEqualTo("[]");
    }

    void await(String what, Callable<Boolean> condition) throws Exception {
        try {
            Await.until(what, () -> {
                assertThat(process.isAlive()).as("alive").isTrue();
                assertThat(report("failures")).isIn("", "[]");
                return condition.call();
            });
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + "\n" + report("status") + "\n" + output(), e);
        }
    }

    @Override
    public void close() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }

    private void awaitReport(String key, String part) throws Exception {
        await(key + " has " + part, () -> report(key).contains(part));
    }

    private void drop(String name, byte[] content) throws IOException {
        Files.move(Files.write(deploy.resolveSibling(name), content), deploy.resolve(name));
    }

    private static byte[] loadBundle() throws IOException {
        Map<String, byte[]> classes = new HashMap<>();
        for (Class<?> type : List.of(Load.class, LoadActivator.class)) {
            String name = type.getName().replace('.', '/') + ".class";
            try (InputStream in = type.getClassLoader().getResourceAsStream(name)) {
                classes.put(name, in.readAllBytes());
            }
        }
        return Jars.bundle("load", Map.of("Bundle-Activator", LoadActivator.class.getName()), classes);
    }
}
