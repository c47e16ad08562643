package dev.hotbay.itests.launcher;

import static dev.hotbay.itests.Command.hotbay;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServeCommandTest {
    private static final Path HOST_DRIVER =
            Command.ROOT.resolve("launcher/target/lib/dev.hotbay.driver.host-1.1.0.jar");

    @TempDir
    Path folder;

    private Path deploy;
    private Path temporary;

    @BeforeEach
    void makeFolders() throws IOException {
        deploy = folder.resolve("deploy here");
        temporary = Files.createDirectory(folder.resolve("temporary"));
    }

    @Test
    void aDroppedDriverUpgradesUnderLoadAndSigtermStopsEveryBundle() throws IOException {
        try (Command.Running server = serve()) {
            drop(TestBundle.ofActivator(folder.resolve("worker.jar"), Worker.class));
            server.awaitText("worker is copying");

            drop(TestBundle.revision(HOST_DRIVER, "1.1.1", folder.resolve("host-1.1.1.jar")));
            server.awaitText("The host driver 1.1.1 has taken over");
            server.type("each (bundles) { if { ($it toString) startsWith 'dev.hotbay.driver.host' } "
                    + "{ if { (($it version) toString) equals '1.1.0' } { $it uninstall; echo 'removed' 'it' } } }");
            server.awaitText("removed it");
            server.type("hotbay:devices");
            server.await("the device", () -> server.out().contains("host:0"));

            server.process().toHandle().destroy();

            assertThat(server.await().err())
                    .contains("worker stopped with no failed call, intact: true")
                    .doesNotContain("WARN", "ERROR", "Exception");
            assertThat(temporary).isEmptyDirectory();
            assertThat(folder).isDirectoryNotContaining("glob:**/hotbay-shell-*");
        }
    }

    @Test
    void aSettingsFileSavedOnWindowsTakesEffectAndHealthChecksRun() throws IOException {
        try (Command.Running server = serve()) {
            drop(Files.writeString(
                    folder.resolve("hotbay.driver.cuda.cfg"), "\uFEFFlibrary = /absent/bibliothek.so\r\n# note\r\n"));
            server.await("the setting", () -> {
                ask(server, "hotbay:drivers");
                return server.out().contains("/absent/bibliothek.so");
            });
            server.type("hc:exec hotbay");
            server.awaitText("Overall Health Result");
            server.type("stop 0");

            assertThat(server.await().succeeds().out()).containsPattern("Overall Health Result[^$]*Hotbay");
        }
    }

    @Test
    void theEndOfItsInputDoesNotStopItAndTheNextStartRemovesWhatAKillLeft() throws IOException {
        try (Command.Running server = serve()) {
            server.endInput();
            server.awaitText("gosh: stopping shell");
            drop(TestBundle.ofActivator(folder.resolve("worker.jar"), Worker.class));
            server.awaitText("worker is copying");
            Path cache;
            try (Stream<Path> caches = Files.list(temporary)) {
                cache = caches.filter(path -> Files.exists(path.resolve("lock")))
                        .findAny()
                        .orElseThrow();
            }
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(cache)))
                    .isEqualTo("rwx------");
            Files.setLastModifiedTime(cache.resolve("lock"), FileTime.fromMillis(0));

            hotbay("devices").env("TMPDIR", temporary).run().succeeds();
            assertThat(cache).as("the cache of a running server").exists();

            server.process().destroyForcibly();
            server.await();
            hotbay("devices").env("TMPDIR", temporary).run().succeeds();
            assertThat(temporary).isEmptyDirectory();
        }
    }

    private Command.Running serve() {
        Command.Running server = hotbay("serve", "--deploy", deploy)
                .env("TMPDIR", temporary)
                .env("HOTBAY_SOCKET_DIR", folder)
                .start();
        try {
            server.awaitText("Serving");
        } catch (AssertionError e) {
            server.close();
            throw e;
        }
        return server;
    }

    private void drop(Path file) throws IOException {
        Files.move(file, deploy.resolve(file.getFileName()));
    }

    private static void ask(Command.Running server, String line) {
        try {
            server.type(line);
        } catch (IOException e) {
            throw new AssertionError(server.err(), e);
        }
    }
}
