package dev.hotbay.itests.launcher;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.hotbay.Hotbay;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Devices;
import dev.hotbay.itests.Command;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.osgi.framework.InvalidSyntaxException;

class EmbeddingTest {
    private static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");
    private static final Path TARGET = Command.ROOT.resolve("launcher/target");

    @TempDir
    Path folder;

    @Test
    void closingOneInstanceClosesWhatItLeftOpenAndLeavesAnotherWorking() {
        try (Hotbay second = Hotbay.start()) {
            Hotbay first = Hotbay.start();
            Buffer forgotten = first.service(Devices.class).get("host:0").allocate(16);

            first.close();
            first.close();

            assertThat(forgotten.isOpen()).isFalse();
            assertThatIllegalStateException()
                    .isThrownBy(() -> first.service(Devices.class))
                    .withMessageContaining("closed");
            try (Buffer zeros = second.service(Devices.class).get("host:0").allocateZeroed(8)) {
                assertThat(zeros.toIntArray()).containsExactly(0, 0);
            }
        }
    }

    @Test
    void settingsAreInForceFromTheStartAndUnknownOnesAreRefused() throws InvalidSyntaxException {
        try (Hotbay hotbay = Hotbay.start(Map.of("driver.rocm.library", "/absent/hip.so"))) {
            List<Status> statuses = new ArrayList<>();
            for (var source : hotbay.context().getServiceReferences(StatusSource.class, null)) {
                statuses.addAll(hotbay.context().getService(source).status());
            }
            assertThat(statuses)
                    .anyMatch(status ->
                            status.kind().equals("rocm") && status.detail().contains("/absent/hip.so"));
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Hotbay.start(Map.of("driver.rocm.libary", "x")))
                .withMessageContaining("driver.rocm.library");
    }

    @Test
    void aRedeployedApplicationStartsAgainAndItsOldClassLoaderIsCollected() throws URISyntaxException {
        Path tests = Path.of(Redeployer.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());

        Command.Result result = Command.of(
                        JAVA,
                        "--enable-native-access=ALL-UNNAMED",
                        "-XX:SoftRefLRUPolicyMSPerMB=0",
                        "-cp",
                        tests,
                        Redeployer.class.getName(),
                        TARGET,
                        tests)
                .run()
                .succeeds();

        assertThat(result.out().lines()).containsExactly("[1, 2, 3]", "[1, 2, 3]", "collected 2 of 2");
    }

    @Test
    void aBundleOnTheClassPathJoinsAndAProgramThatNeverClosesStillExitsAndLeavesNoFiles() throws IOException {
        Path extra = TestBundle.ofComponent(folder.resolve("extra.jar"), Greeter.class, """
                <service><provide interface="java.util.concurrent.Callable"/></service>""");
        Path temporary = Files.createDirectory(folder.resolve("temporary"));
        Path source = Files.writeString(folder.resolve("App.java"), """
                void main() {
                    var hotbay = dev.hotbay.Hotbay.start();
                    hotbay.service(dev.hotbay.device.Devices.class).get("host:0").allocate(64);
                    IO.println(hotbay.service(Callable.class).getClass().getName());
                }""");

        Command.Result result = Command.of(
                        JAVA,
                        "--enable-native-access=ALL-UNNAMED",
                        "-Djava.io.tmpdir=" + temporary,
                        "-cp",
                        TARGET + "/hotbay.jar:" + TARGET + "/lib/*:" + extra,
                        source)
                .run()
                .succeeds();

        assertThat(result.out()).contains(Greeter.class.getName());
        assertThat(temporary).isEmptyDirectory();
    }

    @Test
    void withoutTheNativeAccessFlagItWorksAndTheJvmNamesTheFlag(@TempDir Path sources) throws IOException {
        Path source = Files.writeString(sources.resolve("App.java"), """
                void main() {
                    try (var hotbay = dev.hotbay.Hotbay.start();
                            var bytes = hotbay.service(dev.hotbay.device.Devices.class).preferred().allocateZeroed(2)) {
                        IO.println(Arrays.toString(bytes.toByteArray()));
                    }
                }""");

        Command.Result result = Command.of(JAVA, "-cp", TARGET + "/hotbay.jar:" + TARGET + "/lib/*", source)
                .run()
                .succeeds();

        assertThat(result.out()).isEqualTo("[0, 0]\n");
        assertThat(result.err()).contains("--enable-native-access=ALL-UNNAMED");
    }
}
