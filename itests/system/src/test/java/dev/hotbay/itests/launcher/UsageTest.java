package dev.hotbay.itests.launcher;

import static dev.hotbay.itests.Command.hotbay;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UsageTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            frobnicate                             | Unknown command
            load                                   | CHECKPOINT
            load x --ranks 0                       | --ranks must be from 1
            load x --save /no/such/folder/x        | there is no folder
            load x --device tpu:0                  | host:0
            run missing.java                       | missing.java: no such file
            devices --set driver.cuda.lib=x        | driver.cuda.library
            devices --set storage.chunk_bytes=lots | must be a size
            test --quick                           | Unknown option
            """)
    void aMistakeGetsOneMessageAndStatusTwo(String line, String message) {
        Command.Result result = hotbay((Object[]) line.split(" ")).in(folder).run();

        assertThat(result.refusal()).contains(message);
        assertThat(result.out()).isEmpty();
    }

    @Test
    void aStackTraceIsShownOnlyOnRequest() {
        assertThat(hotbay("run", "--verbose", "missing.java").run().exitsWith(2).err())
                .contains("\tat dev.hotbay.");
    }

    @Test
    void devicesListsTheHostAndSaysWhyOthersAreMissingFromAnyFolderThroughALink() throws IOException {
        Path link = Files.createSymbolicLink(folder.resolve("a link"), Command.ROOT.resolve("hotbay"));
        Path temporary = Files.createDirectory(folder.resolve("temporary files"));

        Command.Result result = Command.of(link, "devices", "--json", "--set", "driver.cuda.library=/absent/libcuda.so")
                .env("TMPDIR", temporary)
                .in(folder)
                .run()
                .succeeds();

        assertThat(result.json("devices"))
                .anySatisfy(device -> assertThat(device)
                        .containsOnlyKeys("id", "kind", "name")
                        .containsEntry("id", "host:0"));
        assertThat(result.json("unavailable"))
                .filteredOn(entry -> entry.get("kind").equals("cuda"))
                .singleElement()
                .satisfies(entry -> assertThat((String) entry.get("reason")).contains("/absent/libcuda.so"));
        assertThat(result.err()).isEmpty();
        assertThat(temporary).isEmptyDirectory();
    }

    @Test
    void verifyReportsEachCheck() {
        assertThat(hotbay("verify", "--device", "host:0", "--json")
                        .run()
                        .succeeds()
                        .json("checks"))
                .allSatisfy(check ->
                        assertThat(check).containsEntry("device", "host:0").containsKey("name"))
                .extracting(check -> check.get("status"))
                .contains("passed")
                .isSubsetOf("passed", "skipped");
    }

    @Test
    void devicesLoadAndVerifyWorkOnAnEmulator(@TempDir Path temporary) throws IOException {
        Path file = CheckpointFile.write(
                temporary.resolve("one.safetensors"),
                "{\"w\":{\"dtype\":\"U8\",\"shape\":[8],\"data_offsets\":[0,8]}}",
                CheckpointFile.randomBytes(8));

        assertThat(hotbay("devices", "--emulate", "rocm", "--json")
                        .run()
                        .succeeds()
                        .json("devices"))
                .extracting(device -> device.get("id"))
                .contains("rocm:0", "host:0");
        assertThat(hotbay("load", file, "--emulate", "rocm").run().succeeds().out())
                .contains("rocm:0 (emulated)");
        assertThat(hotbay("verify", "--emulate", "rocm", "--device", "rocm:1")
                        .run()
                        .succeeds()
                        .out())
                .contains("rocm:1", " 0 failed");
    }
}
