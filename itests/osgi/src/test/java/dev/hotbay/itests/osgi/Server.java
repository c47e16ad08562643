package dev.hotbay.itests.osgi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.osgi.app.Load;
import dev.hotbay.itests.osgi.app.LoadActivator;
import dev.hotbay.itests.osgi.app.StackActivator;
import dev.hotbay.itests.osgi.app.StackLoad;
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
import java.util.regex.Pattern;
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
        // For hotbay and for Karaf, as in these tests' own JVM.
        for (String name : List.of("HOTBAY_JAVA_OPTS", "EXTRA_JAVA_OPTS")) {
            command.environment().merge(name, " -XX:TieredStopAtLevel=1 -XX:SoftRefLRUPolicyMSPerMB=0", String::concat);
        }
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

    /** Beneath two ranks on each vendor's stack, upgrades all of those twice, and rolls them back. */
    void upgradeStacksUnderLoad() throws Exception {
        List<String> bundles = new ArrayList<>();
        for (Vendor vendor : List.of(Vendor.HOST, Vendor.CUDA, Vendor.ROCM, Vendor.ASCEND)) {
            bundles.addAll(List.of(vendor.bundles()));
            for (var settings : vendor.settings().entrySet()) {
                StringBuilder lines = new StringBuilder();
                settings.getValue().forEach((key, value) -> lines.append(key + " = " + value + "\n"));
                drop("hotbay." + settings.getKey() + ".cfg", lines.toString().getBytes(UTF_8));
            }
        }
        drop("stacks.jar", stacksBundle(bundles));
        awaitStackRounds();
        String routes = report("stacks.routes");
        assertThat(routes).contains("shm", "nccl", "rccl", "hccl");

        for (String version : List.of("2.0.1", "2.0.2")) {
            for (String bundle : bundles) {
                drop(bundle + "-" + version + ".jar", Jars.revision(bundle, version));
            }
            awaitInStackStatus(version + " is serving", bundles.size());
        }
        for (String version : List.of("2.0.1", "2.0.2")) {
            for (String bundle : bundles) {
                Files.delete(deploy.resolve(bundle + "-" + version + ".jar"));
            }
            awaitInStackStatus("Revision " + version, 0);
        }
        awaitInStackStatus(" is serving", bundles.size());
        await(
                "the old class loaders are collected",
                () -> report("stacks.retired").equals("0"));

        Files.delete(deploy.resolve("stacks.jar"));
        awaitReport("stacks.stopped", "true");
        assertThat(report("stacks.routes")).isEqualTo(routes);
        assertThat(report("stacks.failures")).isEqualTo("[]");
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
        for (Path file : List.of(reportFile, Path.of(reportFile + StackActivator.SUFFIX))) {
            if (Files.exists(file)) {
                report.load(new ByteArrayInputStream(Files.readAllBytes(file)));
            }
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
                assertThat(report("stacks.failures")).isIn("", "[]");
                return condition.call();
            });
        } catch (AssertionError e) {
            throw new AssertionError(
                    e.getMessage() + "\n" + report("status") + report("stacks.status") + "\n" + output(), e);
        }
    }

    @Override
    public void close() throws InterruptedException {
        process.destroyForcibly().waitFor();
    }

    private void awaitInStackStatus(String text, int times) throws Exception {
        await(times + " say " + text, () -> report("stacks.status").split(Pattern.quote(text), -1).length == times + 1);
        awaitStackRounds();
    }

    private void awaitStackRounds() throws Exception {
        long target = Long.parseLong("0" + report("stacks.rounds")) + 2;
        await("all ranks go on", () -> Long.parseLong("0" + report("stacks.rounds")) >= target);
    }

    private void awaitReport(String key, String part) throws Exception {
        await(key + " has " + part, () -> report(key).contains(part));
    }

    private void drop(String name, byte[] content) throws IOException {
        Files.move(Files.write(deploy.resolveSibling(name), content), deploy.resolve(name));
    }

    private static byte[] loadBundle() throws IOException {
        return Jars.bundle(
                "load",
                Map.of("Bundle-Activator", LoadActivator.class.getName()),
                classes(Load.class, LoadActivator.class));
    }

    private static byte[] stacksBundle(List<String> bundles) throws IOException {
        return Jars.bundle(
                "stacks",
                Map.of(
                        "Bundle-Activator",
                        StackActivator.class.getName(),
                        StackActivator.KINDS,
                        String.join(",", bundles).replaceAll("\\w+\\.", ""),
                        "Import-Package",
                        "dev.hotbay.collective,dev.hotbay.core,dev.hotbay.device,dev.hotbay.dlpack,dev.hotbay.pinned,"
                                + "dev.hotbay.storage,org.osgi.framework,org.osgi.framework.wiring"),
                classes(StackLoad.class, StackActivator.class, LoadActivator.class, Load.class));
    }

    private static Map<String, byte[]> classes(Class<?>... types) throws IOException {
        Map<String, byte[]> classes = new HashMap<>();
        for (Class<?> type : types) {
            String name = type.getName().replace('.', '/') + ".class";
            try (InputStream in = type.getClassLoader().getResourceAsStream(name)) {
                classes.put(name, in.readAllBytes());
            }
        }
        return classes;
    }
}
