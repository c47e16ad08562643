package dev.hotbay.itests.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** Hotbay as it reaches a user: an archive, a clone, and artifacts in a Maven repository. */
class OutsideTheCheckoutTest {
    private static final Duration BUILD_TIME = Duration.ofMinutes(15);

    @TempDir
    Path folder;

    @Test
    void theArchiveIsSmallAndRunsTheDemoAndAJavaFileWithNothingElseInstalled() throws IOException {
        Command.hotbay("dist").within(BUILD_TIME).run().succeeds();
        Path archive;
        try (Stream<Path> files = Files.list(Command.ROOT.resolve("target/dist"))) {
            archive = files.filter(Files::isRegularFile).findAny().orElseThrow();
        }
        assertThat(Files.size(archive)).isLessThan(55L << 20);
        Path home = Files.createDirectory(folder.resolve("my tools"));
        Command.of("tar", "-xf", archive, "--strip-components=1").in(home).run().succeeds();
        Path source = Files.writeString(folder.resolve("App.java"), "void main() { IO.println(6 * 7); }");

        assertThat(bare(home, "demo").succeeds().out()).contains("on the vector path", "All checks passed");
        assertThat(bare(home, "run", source.toString()).succeeds().out()).isEqualTo("42\n");
        assertThat(bare(home, "devices", "--emulate", "cuda").refusal()).contains("only in a checkout");
    }

    @Test
    @EnabledIfEnvironmentVariable(
            named = "HOTBAY_TEST_FULL",
            matches = "1",
            disabledReason = "It builds everything again")
    void aCloneRunsTheDemoAndItsArtifactsServeAnotherProjectsApplicationAndDriver() throws IOException {
        Path clone = folder.resolve("a clone");
        Command.of("git", "clone", "--quiet", "file://" + Command.ROOT, clone)
                .run()
                .succeeds();
        Command demo = Command.of(clone.resolve("hotbay"), "demo").env("HOTBAY_NO_BUILD", null);
        assertThat(demo.within(BUILD_TIME).run().succeeds().out()).contains("All checks passed");

        maven(clone, "--projects=launcher", "--also-make", "install");
        Path project = folder.resolve("outside");
        Command.of("cp", "-R", clone.resolve("itests/system/src/test/resources/outside"), project)
                .run()
                .succeeds();
        maven(project, "package");

        CheckpointFile.sparse(folder.resolve("model.safetensors"), 1000, 1);
        String classPath = project + "/app/target/app.jar:" + project + "/app/target/dependency/*";
        Command application = Command.of(
                Path.of(System.getProperty("java.home"), "bin", "java"),
                "-Dhotbay.set.device.preferred=toy:0",
                "-cp",
                classPath,
                "com.example.app.App");
        assertThat(application.in(folder).run().succeeds().out()).isEqualTo("1000 bytes on toy:0\n");

        Command verify = Command.of(
                clone.resolve("hotbay"),
                "verify",
                "--json",
                "--device",
                "toy:0",
                "--bundle",
                project.resolve("driver/target/toy-driver.jar"));
        assertThat(verify.run().succeeds().json("checks"))
                .extracting(check -> check.get("status"))
                .contains("passed");
    }

    /** In this AOT mode the JVM refuses to start unless the start-up cache still fits after the move. */
    private Command.Result bare(Path home, String... arguments) {
        List<String> line = List.of(
                "-i",
                "PATH=/usr/bin:/bin",
                "HOTBAY_PYTHON=/absent/python",
                "HOTBAY_JAVA_OPTS=-XX:AOTMode=on",
                home + "/bin/hotbay");
        return Command.of(
                        "env",
                        Stream.concat(line.stream(), Stream.of(arguments)).toArray())
                .in(folder)
                .run();
    }

    /** Builds against a local repository of the test's own, which fills itself from the user's. */
    private void maven(Path project, String... goals) throws IOException {
        String source = "<id>user</id><url>%s</url><releases><checksumPolicy>ignore</checksumPolicy></releases>"
                .formatted(Path.of(System.getProperty("user.home"), ".m2", "repository")
                        .toUri());
        Path settings = Files.writeString(folder.resolve("settings.xml"), """
                <settings><profiles><profile>
                  <id>user</id>
                  <activation><activeByDefault>true</activeByDefault></activation>
                  <repositories><repository>%s</repository></repositories>
                  <pluginRepositories><pluginRepository>%<s</pluginRepository></pluginRepositories>
                </profile></profiles></settings>""".formatted(source));
        Stream<Object> options = Stream.of(
                "--batch-mode",
                "--quiet",
                "--global-settings",
                settings,
                "-Dmaven.repo.local=" + folder.resolve("repository"),
                "-Dmaven.test.skip=true");
        Command.of("mvn", Stream.concat(options, Stream.of(goals)).toArray())
                .in(project)
                .within(BUILD_TIME)
                .run()
                .succeeds();
    }
}
