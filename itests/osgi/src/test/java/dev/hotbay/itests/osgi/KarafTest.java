package dev.hotbay.itests.osgi;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

/** Every feature installs in a real Karaf that is set up as docs/operating.md says, offline and with no open port. */
public class KarafTest {
    private static final Path PARTS = Jars.root().resolve("itests/osgi/target/karaf");
    private static final String FEATURES =
            "hotbay-host, hotbay-cuda, hotbay-rocm, hotbay-ascend, hotbay-opencl, hotbay-mpi, hotbay-onnx, hotbay-python";

    @Rule
    public final TemporaryFolder folder = new TemporaryFolder();

    @Test
    public void featuresInstallAndADroppedDriverUpgradesUnderLoad() throws Exception {
        Path home = folder.getRoot().toPath();
        try (var server = new Server(setUp(home, FEATURES), home.resolve("deploy"))) {
            ModelFiles.write();
            Files.copy(ModelFiles.of(1), home.resolve("deploy/ranker.onnx"));
            server.upgradeUnderLoad();
            server.upgradeStacksUnderLoad();
            server.await(
                    "the model serves",
                    () -> Files.readString(home.resolve("data/log/karaf.log")).contains("Serving the model"));
            for (Path jar : Jars.classPath().toList()) {
                Matcher bundle = Pattern.compile("(dev\\.hotbay\\..*)-\\d.*")
                        .matcher(jar.getFileName().toString());
                if (bundle.matches() && !bundle.group(1).endsWith(".demo")) {
                    assertThat(server.report("bundles")).contains(bundle.group(1) + "/");
                }
            }
            assertThat(server.listeningSockets()).isEmpty();
            server.terminate();
        } catch (AssertionError e) {
            Path log = home.resolve("data/log/karaf.log");
            throw new AssertionError(e.getMessage() + "\n" + (Files.exists(log) ? Files.readString(log) : ""), e);
        }
    }

    /** Makes a Karaf that boots with these features, and returns the command that runs it. */
    static ProcessBuilder setUp(Path home, String features) throws Exception {
        unpack(home);
        configure(home, features);
        var command = new ProcessBuilder(home.resolve("bin/karaf").toString(), "server");
        command.environment().put("KARAF_EXEC", "exec");
        command.environment().put("EXTRA_JAVA_OPTS", manual("export EXTRA_JAVA_OPTS=\"(.*?)\""));
        return command;
    }

    private static void unpack(Path home) throws Exception {
        Path archive = PARTS.resolve("apache-karaf.tar.gz");
        var tar = new ProcessBuilder("tar", "-xzf", archive.toString(), "--strip-components=1", "-C", home.toString());
        assertThat(tar.inheritIO().start().waitFor()).isZero();
    }

    private static void configure(Path home, String features) throws IOException {
        append(home, "custom.properties", manual("# etc/custom.properties\n(.*?)```") + "karaf.shutdown.port = -1");
        append(
                home,
                "org.apache.felix.eventadmin.impl.EventAdmin.cfg",
                manual("# etc/org.apache.felix.eventadmin.*?\n(.*?)```"));
        // File Install rewrites each .cfg that it has read, and at so short a poll can read it back empty.
        append(home, "custom.properties", "felix.fileinstall.enableConfigSave = false");
        append(home, "org.apache.felix.fileinstall-deploy.cfg", "felix.fileinstall.poll = 200");
        Files.writeString(home.resolve("etc/org.apache.karaf.features.cfg"), """
                featuresRepositories = mvn:org.apache.karaf.features/standard/%1$s/xml/features, \\
                    mvn:org.apache.karaf.features/framework/%1$s/xml/features, \\
                    mvn:dev.hotbay/hotbay-features/%2$s/xml/features
                featuresBoot = framework, eventadmin, shell, feature, deployer, %3$s
                featuresBootAsynchronous = false
                """.formatted(
                        System.getProperty("karaf.version"), System.getProperty("hotbay.version"), features));
        // Karaf would download the optional extras of its scr feature, although it installs none of them here.
        Files.writeString(home.resolve("etc/org.apache.karaf.features.xml"), """
                <featuresProcessing xmlns="http://karaf.apache.org/xmlns/features-processing/v1.0.0">
                  <blacklistedBundles>
                    <bundle>mvn:org.apache.karaf.scr/*</bundle>
                    <bundle>mvn:org.apache.felix/org.apache.felix.inventory</bundle>
                    <bundle>mvn:org.apache.felix/org.apache.felix.webconsole.plugins.ds</bundle>
                  </blacklistedBundles>
                </featuresProcessing>
                """);
        Files.writeString(home.resolve("etc/org.ops4j.pax.url.mvn.cfg"), """
                org.ops4j.pax.url.mvn.offline = true
                org.ops4j.pax.url.mvn.useFallbackRepositories = false
                org.ops4j.pax.url.mvn.localRepository = ${karaf.data}/repository
                org.ops4j.pax.url.mvn.repositories = ${karaf.home.uri}system@id=nothing.remote
                org.ops4j.pax.url.mvn.defaultRepositories = ${karaf.home.uri}system@id=system, %s@id=scr, %s@id=hotbay
                """.formatted(
                PARTS.toUri(), Jars.root().resolve("features/target/repository").toUri()));
    }

    /** Takes settings from the manual itself, so that its instructions are the ones tested. */
    private static String manual(String pattern) throws IOException {
        Matcher matcher = Pattern.compile(pattern, Pattern.DOTALL)
                .matcher(Files.readString(Jars.root().resolve("docs/operating.md")));
        assertThat(matcher.find()).as(pattern).isTrue();
        return matcher.group(1);
    }

    private static void append(Path home, String file, String lines) throws IOException {
        Files.writeString(home.resolve("etc").resolve(file), "\n" + lines + "\n", APPEND);
    }
}
