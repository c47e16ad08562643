package dev.hotbay.itests.osgi;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.emulators.Emulator;
import dev.hotbay.itests.osgi.app.Witness;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

/** Each step of an operator's at the deploy folder does the same in serve and in Karaf, as docs/operating.md says. */
public class DeployFolderTest {
    private static final String VERSION = System.getProperty("hotbay.version");

    @Rule
    public final TemporaryFolder folder = new TemporaryFolder();

    private Path home;
    private Path deploy;
    private Server server;
    private Callable<String> log;

    @Before
    public void fillTheFolder() throws IOException {
        home = folder.getRoot().toPath();
        deploy = Files.createDirectory(home.resolve("deploy"));
        for (var setting : Emulator.CUDA.settings().entrySet()) {
            int dot = setting.getKey().lastIndexOf('.');
            Files.writeString(
                    deploy.resolve("hotbay." + setting.getKey().substring(0, dot) + ".cfg"),
                    setting.getKey().substring(dot + 1) + " = " + setting.getValue() + "\n",
                    StandardOpenOption.CREATE,
                    StandardOpenOption.APPEND);
        }
        drop("a-witness.jar", witness());
        Files.copy(built("rocm"), deploy.resolve("rocm.kar"));
    }

    @Test
    public void inServe() throws Exception {
        log = () -> server.output();
        try (Server _ = start(serve())) {
            await("arrivals", "[nccl]");
            await("status", "rocm: Revision " + VERSION);
            server.type(
                    "each (bundles) { if { ($it toString) matches '.*[.](cuda|nccl|cufile) .*' } { $it uninstall } }");
            awaitEverywhere("The last revision of the cuda driver, " + VERSION + ", was stopped or removed");
            operate("[nccl, nccl]");
        }
        Path given = Files.write(home.resolve("given.jar"), Jars.revision("driver.host", "1.0.5"));
        drop("host.jar", Jars.revision("driver.host", "9.0.0"));
        drop("ffm.jar", Jars.revision("ffm", "9.0.0"));
        try (Server _ = start(serve("--bundle", given.toString()))) {
            seeTheNewestServe();
            await("status", "host: Revision 1.0.5 is serving");
            awaitEverywhere("dev.hotbay.driver.host 9.0.0 in host.jar was refused. The one given with --bundle wins.");
            assertThat(server.output()).contains("Deploying dev.hotbay.ffm 9.0.0");
            assertThat(server.output()).as("a lower revision served first").doesNotContain("has taken over");
            server.terminate();
        }
    }

    @Test
    public void inKaraf() throws Exception {
        log = () -> Files.readString(home.resolve("data/log/karaf.log"));
        ProcessBuilder karaf = KarafTest.setUp(home, "kar, hotbay-host");
        try (Server _ = start(karaf)) {
            await("health", "is OK");
            awaitLog("Deploying dev.hotbay.driver.rocm " + VERSION + " from rocm.kar");
            operate("[nccl]");
        }
        if (InFramework.FULL) {
            try (Server _ = start(karaf)) {
                seeTheNewestServe();
                server.terminate();
            }
        }
    }

    /** It starts with no CUDA stack, and leaves a stopped server with a newer stack and a newer core in its folder. */
    private void operate(String arrivals) throws Exception {
        drop("cuda.jar", Jars.revision("driver.cuda", "1.8.0"));
        awaitLog("for the rest of the stack: dev.hotbay.collective.nccl, dev.hotbay.storage.cufile");
        drop("cufile.jar", Jars.revision("storage.cufile", "1.8.0"));
        drop("nccl.jar", Jars.revision("collective.nccl", "1.8.0"));
        await("arrivals", arrivals);
        await("health", "is OK");

        byte[] stack = stack("1.9.0");
        drop("hotbay-cuda.kar", Arrays.copyOf(stack, stack.length / 2));
        drop("api.jar", Jars.revision("api", "1.9.0"));
        drop(
                "cuda.jar",
                Jars.edited(
                        "driver.cuda",
                        Map.of(
                                "Bundle-Version",
                                "7.0.0",
                                "Import-Package",
                                "dev.hotbay.device.spi;version=\"[7.0,8)\"")));
        awaitEverywhere("hotbay-cuda.kar cannot be read");
        awaitEverywhere("dev.hotbay.api 1.9.0 in api.jar was refused. This bundle cannot be replaced");
        awaitEverywhere(
                "dev.hotbay.driver.cuda 7.0.0 does not resolve: it needs the package dev.hotbay.device.spi 7.0.0"
                        + " or later but below 8.0.0, of which there is only 1.");
        awaitLog("dev.hotbay.driver.cuda 1.8.0 stays until its successor works");
        await("status", "cuda: Revision 1.8.0 is serving");

        delete("api.jar");
        drop(
                "cuda.jar",
                Jars.edited(
                        "driver.cuda",
                        Map.of("Bundle-Version", "7.0.1"),
                        Map.of("dev/hotbay/driver/cuda/internal/Cuda.class", new byte[0])));
        awaitLog("Removing dev.hotbay.driver.cuda 7.0.0");
        await("status", "Revision 7.0.1 was refused");
        await("status", "cuda: Revision 1.8.0 is serving");

        drop("cuda.jar", Jars.revision("driver.cuda", "1.8.0"));
        drop("hotbay-cuda.kar", stack);
        await("status", "cuda: Revision 1.9.0 is serving");
        await("health", "is OK");
        delete("hotbay-cuda.kar");
        await("status", "cuda: Revision 1.8.0 is serving");
        assertThat(server.report("arrivals")).as("the device never left").isEqualTo(arrivals);

        delete("cuda.jar", "cufile.jar", "nccl.jar");
        awaitEverywhere("The last revision of the cuda driver, 1.8.0, was stopped or removed");
        drop("hotbay-cuda.kar", stack);
        await("arrivals", arrivals.replace("]", ", nccl]"));
        awaitLog("The cuda driver serves again, with revision 1.9.0");

        drop("core.jar", Jars.revision("device", "1.8.0"));
        await("core", "1.8.0");
        drop(
                "core.jar",
                Jars.edited(
                        "device",
                        Map.of("Bundle-Version", "1.8.5"),
                        Map.of("dev/hotbay/device/internal/CoreMetrics.class", new byte[0])));
        awaitLog("dev.hotbay.device 1.8.5 failed to start (java.lang.ClassFormatError");
        await("status", "dev.hotbay.device: Revision 1.8.0 is serving");
        drop(
                "core.jar",
                Jars.edited("device", Map.of("Bundle-Version", "1.8.6", "Service-Component", "OSGI-INF/gone.xml")));
        awaitEverywhere("dev.hotbay.device 1.8.6 cannot serve: its component description OSGI-INF/gone.xml is missing");
        await("status", "dev.hotbay.device: Revision 1.8.0 is serving");
        delete("core.jar");
        await("core", VERSION);
        drop("core.jar", Jars.revision("device", "1.9.0"));
        drop("older-core.jar", Jars.revision("device", "1.8.0"));
        await("status", "dev.hotbay.device: Revision 1.9.0 is serving. Revision 1.8.0 is on standby.");
        server.terminate();
    }

    private void seeTheNewestServe() throws Exception {
        await("status", "cuda: Revision 1.9.0 is serving");
        assertThat(server.report("core")).isEqualTo("1.9.0");
        assertThat(server.report("arrivals")).isEqualTo("[nccl]");
    }

    private Server start(ProcessBuilder command) throws IOException {
        Files.deleteIfExists(home.resolve("load.properties"));
        server = new Server(command, deploy);
        return server;
    }

    private ProcessBuilder serve(String... options) {
        List<String> words = new ArrayList<>(
                List.of(Jars.root().resolve("hotbay").toString(), "serve", "--deploy", deploy.toString()));
        words.addAll(List.of(options));
        var command = new ProcessBuilder(words);
        command.environment().put("HOTBAY_NO_BUILD", "1");
        return command;
    }

    private void awaitEverywhere(String text) throws Exception {
        await("status", text);
        await("health", text);
        await("health", "is WARN");
        awaitLog(text);
    }

    private void awaitLog(String text) throws Exception {
        server.await("the log has " + text, () -> log.call().contains(text));
    }

    private void await(String key, String text) throws Exception {
        try {
            server.await(key + " has " + text, () -> server.report(key).contains(text));
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + "\n" + key + " is " + server.report(key) + "\n" + log.call(), e);
        }
    }

    private void drop(String name, byte[] content) throws IOException {
        Files.move(Files.write(home.resolve(name), content), deploy.resolve(name), ATOMIC_MOVE);
    }

    private void delete(String... names) throws IOException {
        for (String name : names) {
            Files.delete(deploy.resolve(name));
        }
    }

    private static Path built(String kind) {
        return Jars.root().resolve("features/target/stacks/hotbay-" + kind + "-" + VERSION + ".kar");
    }

    /** The stack file that the build makes, with its bundles under another version. */
    private static byte[] stack(String version) throws IOException {
        var bytes = new ByteArrayOutputStream();
        try (var in = new ZipFile(built("cuda").toFile());
                var out = new ZipOutputStream(bytes)) {
            for (ZipEntry entry : Collections.list(in.entries())) {
                out.putNextEntry(new ZipEntry(entry.getName()));
                String bundle = entry.getName().replaceFirst(".*/dev\\.hotbay\\.(.*)-.*\\.jar", "$1");
                out.write(
                        bundle.equals(entry.getName())
                                ? in.getInputStream(entry).readAllBytes()
                                : Jars.revision(bundle, version));
            }
        }
        return bytes.toByteArray();
    }

    private static byte[] witness() throws IOException {
        String name = Witness.class.getName().replace('.', '/') + ".class";
        try (InputStream in = Witness.class.getResourceAsStream("/" + name)) {
            return Jars.bundle(
                    "witness",
                    Map.of(
                            "Bundle-Activator",
                            Witness.class.getName(),
                            "Import-Package",
                            "dev.hotbay.core,dev.hotbay.device,dev.hotbay.collective,org.osgi.framework"),
                    Map.of(name, in.readAllBytes()));
        }
    }
}
