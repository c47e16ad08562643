package dev.hotbay.itests.launcher;

import static dev.hotbay.itests.Command.hotbay;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RunCommandTest {
    private static final String WAITS = """
            void main(String[] arguments) throws Exception {
                String rank = System.getenv("HOTBAY_RANK");
                IO.println("rank " + rank + " is up");
                if (List.of(arguments).contains(rank)) {
                    Thread.sleep(Long.MAX_VALUE);
                }
                System.exit(9);
            }""";

    @TempDir
    Path folder;

    @Test
    void aJavaFileRunsOnRanksThatFindEachOtherWithItsOwnArgumentsAndTheCommandsSettings() throws IOException {
        Path source = source("""
                import dev.hotbay.*;
                import dev.hotbay.collective.*;
                import dev.hotbay.device.*;
                import dev.hotbay.dlpack.*;

                void main(String[] arguments) {
                    // As with the java command, the program lasts as long as its threads do.
                    new Thread(() -> {
                        try (var hotbay = Hotbay.start();
                                var world = hotbay.service(Collectives.class)
                                        .world(hotbay.service(Devices.class).preferred());
                                var sum = world.device().allocate(DataType.INT32, 1)) {
                            sum.write(new int[] {world.rank() + 1});
                            world.allReduce(sum, ReduceOp.SUM);
                            IO.println(world.rank() + " " + sum.toIntArray()[0] + " " + world.device().id() + " "
                                    + world.route().vectorized() + " " + List.of(arguments));
                        }
                    }).start();
                }""");

        Command.Result result = hotbay(
                        "run",
                        "--ranks",
                        2,
                        "--device",
                        "host:0",
                        "--set",
                        "collective.shm.vector=off",
                        source,
                        "--ranks",
                        "a b",
                        "$HOME *")
                .run()
                .succeeds();

        assertThat(result.out().lines())
                .containsExactlyInAnyOrder(
                        "0 3 host:0 false [--ranks, a b, $HOME *]", "1 3 host:0 false [--ranks, a b, $HOME *]");
    }

    @Test
    void aFileThatDoesNotCompileIsBadInputAndAnExceptionIsAFailure() throws IOException {
        assertThat(hotbay("run", source("void main() { int x = \"text\"; }"))
                        .run()
                        .exitsWith(2)
                        .err())
                .contains("App.java:1", "compilation failed");
        assertThat(hotbay("run", source("void main() { throw new Error(\"broken\"); }"))
                        .run()
                        .exitsWith(1)
                        .err())
                .contains("java.lang.Error: broken", "App.java:1")
                .doesNotContain("picocli", "reflect");
    }

    @Test
    void aProgramOfSeveralFilesFindsItsClassesItsResourcesAndTheVectorApi() throws IOException {
        Path tree = Files.createDirectories(folder.resolve("my sources/app"));
        Files.writeString(tree.resolveSibling("module-info.java"), "module app {}");
        Files.writeString(tree.resolve("word.txt"), "resource");
        Files.writeString(tree.resolve("Unused.java"), "not Java");
        Files.writeString(tree.resolve("ByName.java"), "package app; class ByName {}");
        Files.writeString(tree.resolve("Late.java"), "package app; class Late { static String word = \"late\"; }");
        Path start = Files.writeString(tree.resolve("Start.java"), """
                package app;
                import dev.hotbay.core.StatusSource;

                public class First {
                    private static void main(String[] arguments) {}
                }

                class Base {
                    protected void main() throws Exception {
                        Runtime.getRuntime().addShutdownHook(new Thread(() -> IO.println(Late.word)));
                        IO.println(Thread.currentThread().getContextClassLoader().loadClass("app.ByName").getName());
                        IO.println(new String(getClass().getResourceAsStream("word.txt").readAllBytes()));
                        IO.println(Integer.toHexString(getClass().getResource("Start.class").openStream().read()));
                        try (var hotbay = dev.hotbay.Hotbay.start()) {
                            for (var source : hotbay.context().getServiceReferences(StatusSource.class, null)) {
                                hotbay.context().getService(source).status().stream()
                                        .filter(status -> status.kind().equals("shm"))
                                        .forEach(status -> IO.println(status.detail()));
                            }
                        }
                    }
                }

                class Start extends Base {}""");

        Command.Result result = hotbay("--verbose", "run", start).run().succeeds();

        assertThat(result.out().lines())
                .containsExactly(
                        "app.ByName",
                        "resource",
                        "ca",
                        "Revision 1.1.0 is serving. Shared memory in /dev/shm. Reductions use the Vector API.",
                        "late");
    }

    @Test
    void aProgramsOwnClassesAndResourcesComeBeforeThoseOfTheClassPath() throws IOException {
        Files.writeString(
                Files.createDirectory(folder.resolve("picocli")).resolve("AutoComplete.java"),
                "package picocli; public class AutoComplete { public static String word = \"class\"; }");
        Files.writeString(Files.createDirectory(folder.resolve("META-INF")).resolve("MANIFEST.MF"), "resource");
        Files.writeString(folder.resolve("A$B.java"), "class A$B { static class C { static int one = 1; } }");
        Path source = source("""
                void main() throws Exception {
                    ClassLoader loader = getClass().getClassLoader();
                    URL own = loader.getResource("App.class");
                    IO.println(picocli.AutoComplete.word + " " + A$B.C.one);
                    IO.println(new String(loader.getResourceAsStream("META-INF/MANIFEST.MF").readAllBytes()));
                    IO.println(loader.getResources("META-INF/MANIFEST.MF").nextElement().getProtocol());
                    IO.println(loader.resources("App.class").count());
                    IO.println(own.openConnection().getContentLength() == own.openStream().readAllBytes().length);
                }""");

        assertThat(hotbay("run", source).run().succeeds().out().lines())
                .containsExactly("class 1", "resource", "file", "1", "true");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            class App {}                              | no main method
            class App { App(int x) {} void main() {} } | constructor without parameters
            package far.away; class App {}            | far/away/App.java
            """)
    void aSourceFileThatIsNoProgramIsRefused(String code, String message) throws IOException {
        assertThat(hotbay("run", source(code)).run().refusal()).contains(message);
    }

    @Test
    void aBundleGetsItsArgumentsAndGivesItsStatus() throws IOException {
        assertThat(hotbay("run", greeter("host:0"), "one", "--two")
                        .run()
                        .exitsWith(7)
                        .out())
                .isEqualTo("host:0 [one, --two]\n");
    }

    @Test
    void aBundleThatWaitsForAnAbsentDeviceIsToldSo() throws IOException {
        assertThat(hotbay("run", greeter("tpu:0")).run().exitsWith(1).err()).contains("Greeter", "(device.id=tpu:0)");
    }

    @Test
    void aFileThatIsNoApplicationIsRefused() throws IOException {
        assertThat(hotbay("run", Files.writeString(folder.resolve("page.jar"), "<html>"))
                        .run()
                        .refusal())
                .contains("cannot be read as a jar");
        assertThat(hotbay("run", Files.writeString(folder.resolve("notes.txt"), ""))
                        .run()
                        .refusal())
                .contains("is not a bundle");
    }

    @Test
    void whenARankFailsTheOthersGetFiveSecondsAndAreThenEnded() throws IOException {
        try (Command.Running job =
                hotbay("run", "--ranks", 2, source(WAITS), "0").start()) {
            long start = System.nanoTime();
            job.awaitText("rank 1 is up");
            List<ProcessHandle> ranks = job.process().children().toList();

            assertThat(job.await().exitsWith(9).err()).contains("rank 1 exited with status 9", "ended after 5 s");
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofSeconds(5));
            assertThat(ranks).isNotEmpty().allMatch(RunCommandTest::hasEnded);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"INT", "KILL"})
    void theRanksEndWithTheirLauncher(String signal) throws IOException {
        // A build that was started in the background ignores SIGINT, and so would its children.
        Command command = Command.of(
                "env",
                "--default-signal=INT",
                Command.ROOT.resolve("hotbay"),
                "run",
                "--ranks",
                2,
                source(WAITS),
                "0",
                "1");
        try (Command.Running job = command.start()) {
            job.awaitText("rank 0 is up");
            job.awaitText("rank 1 is up");
            List<ProcessHandle> ranks = job.process().children().toList();
            try {
                Command.of("sh", "-c", "kill -" + signal + " " + job.process().pid())
                        .run()
                        .succeeds();

                assertThat(job.await().status()).isNotZero();
                assertThat(ranks).hasSize(2);
                job.await("the ranks' end", () -> ranks.stream().allMatch(RunCommandTest::hasEnded));
            } finally {
                ranks.forEach(ProcessHandle::destroyForcibly);
            }
        }
    }

    /** An orphan that has ended may stay a zombie, in a container whose first process reaps nothing. */
    private static boolean hasEnded(ProcessHandle process) {
        return !process.isAlive() || process.info().command().isEmpty();
    }

    private Path source(String code) throws IOException {
        return Files.writeString(folder.resolve("App.java"), code);
    }

    private Path greeter(String device) throws IOException {
        return TestBundle.ofComponent(folder.resolve("100% a+b.jar"), Greeter.class, """
                <property name="main.thread" value="true"/>
                <service><provide interface="java.util.concurrent.Callable"/></service>
                <reference name="device" field="device" interface="dev.hotbay.device.Device" target="(device.id=%s)"/>
                <reference name="launcher" field="launcher" interface="java.lang.Object" target="(launcher.arguments=*)"/>
                """.formatted(device));
    }
}
