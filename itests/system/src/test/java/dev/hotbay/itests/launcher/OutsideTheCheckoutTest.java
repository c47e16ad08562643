package dev.hotbay.itests.launcher;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** Hotbay as it reaches a user: an archive or a clone. For the Maven artifacts, see cnf/sh/check-examples. */
class OutsideTheCheckoutTest {
    private static final Duration BUILD_TIME = Duration.ofMinutes(15);

    @TempDir
    Path folder;

    @Test
    void theArchiveIsSmallAndRunsTheDemoAndAJavaFileWithNothingElseInstalled() throws IOException {
        // A quick level of xz packs worse, so what fits with it fits with the usual one.
        Command.hotbay("dist").env("XZ_OPT", "-1").within(BUILD_TIME).run().succeeds();
        List<Path> archives;
        try (Stream<Path> files = Files.list(Command.ROOT.resolve("target/dist"))) {
            archives = files.filter(Files::isRegularFile).sorted().toList();
        }
        assertThat(archives)
                .map(file -> file.toString().replaceFirst(".*\\.tar", ""))
                .containsExactly(".gz", ".xz");
        Path archive = archives.getLast();
        assertThat(Files.size(archive)).isLessThan(55L << 20);
        Path home = Files.createDirectory(folder.resolve("my tools"));
        Command.of("tar", "-xf", archive, "--strip-components=1").in(home).run().succeeds();
        assertThat(home.resolve("python/hotbay_attach.py")).content().contains("def attach(");
        assertTheEngineIsForThisPlatformAndIndexed(home);
        Path source = Files.writeString(folder.resolve("App.java"), "void main() { IO.println(6 * 7); }");

        assertThat(bare(home, "demo").succeeds().out()).contains("on the vector path", "All checks passed");
        assertThat(bare(home, "verify", "--report", "report.json").succeeds().out())
                .contains("host:0", " 0 failed");
        assertThat(folder.resolve("report.json")).content().contains("hotbay-onnxruntime-");
        assertThat(folder.resolve("report.json")).content().contains(home + "/runtime/lib/server/libjvm.so");
        assertThat(bare(home, "run", source.toString()).succeeds().out()).isEqualTo("42\n");
        assertThat(bare(home, "devices", "--emulate", "cuda").refusal()).contains("only in a checkout");
    }

    @Test
    @EnabledIfEnvironmentVariable(
            named = "HOTBAY_TEST_FULL",
            matches = "1",
            disabledReason = "It builds everything again")
    void aCloneRunsTheDemo() {
        Path clone = folder.resolve("a clone");
        Command.of("git", "clone", "--quiet", "file://" + Command.ROOT, clone)
                .run()
                .succeeds();
        Command demo = Command.of(clone.resolve("hotbay"), "demo").env("HOTBAY_NO_BUILD", null);
        assertThat(demo.within(BUILD_TIME).run().succeeds().out()).contains("All checks passed");
    }

    private static void assertTheEngineIsForThisPlatformAndIndexed(Path home) throws IOException {
        Path engine;
        try (Stream<Path> files = Files.walk(home.resolve("repository"))) {
            engine = files.filter(file -> file.toString().matches(".*engine\\.onnx-.*\\.jar"))
                    .findAny()
                    .orElseThrow();
        }
        try (JarFile jar = new JarFile(engine.toFile())) {
            assertThat(jar.stream().map(JarEntry::getName))
                    .contains("onnxruntime/LICENSE", "onnxruntime/ThirdPartyNotices.txt")
                    .filteredOn(name -> name.endsWith(".so"))
                    .hasSize(1);
        }
        String digest = Command.of("sha256sum", engine).run().succeeds().out().substring(0, 64);
        assertThat(home.resolve("repository/index.xml"))
                .content()
                .containsIgnoringCase(digest)
                .contains("\"" + Files.size(engine) + "\"");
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
}
