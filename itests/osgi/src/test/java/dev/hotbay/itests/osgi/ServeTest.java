package dev.hotbay.itests.osgi;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

public class ServeTest {
    @Rule
    public final TemporaryFolder folder = new TemporaryFolder();

    @Test
    public void aDriverDroppedIntoTheDeployFolderUpgradesUnderLoad() throws Exception {
        Path deploy = folder.getRoot().toPath().resolve("deploy");
        var command =
                new ProcessBuilder(Jars.root().resolve("hotbay").toString(), "serve", "--deploy", deploy.toString());
        command.environment().put("HOTBAY_NO_BUILD", "1");
        try (var server = new Server(command, deploy)) {
            server.upgradeUnderLoad();
            server.upgradeStacksUnderLoad();
            server.type("hotbay:leases");
            server.await(
                    "the shell answers",
                    () -> Pattern.compile("host:0 +ready +load +graph +8")
                            .matcher(server.output())
                            .find());
            assertThat(server.listeningSockets()).isEmpty();
            server.terminate();
        }
    }
}
