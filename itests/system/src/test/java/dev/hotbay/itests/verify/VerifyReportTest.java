package dev.hotbay.itests.verify;

import static dev.hotbay.itests.Command.hotbay;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.hotbay.itests.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One run of {@code verify --report} leaves what is needed to mend a failure, whatever the driver does. */
class VerifyReportTest {
    @TempDir
    Path folder;

    @Test
    void itOutlivesACrashAndAHang() throws IOException {
        Path file = folder.resolve("report.json");
        Path temporary = Files.createDirectory(folder.resolve("tmp"));
        Path jar = FatalDriver.bundle(folder);

        Command.Result run = hotbay(
                        "verify",
                        "--report=" + file,
                        "--json",
                        "--bundle=" + jar,
                        "--device=fake:0",
                        "--set=pinned.max_bytes=1GiB",
                        "--timeout=3",
                        "--check=driver.exhaustion",
                        "--check=driver.describes",
                        "--check=driver.commits",
                        "--check=driver.copies-between")
                .env("TMPDIR", temporary)
                .env("HOTBAY_PYTHON", "/absent/python")
                .env("NCCL_API_TOKEN", "hunter2")
                .env("UNRELATED", "hunter2")
                .in(temporary)
                .run()
                .exitsWith(1);

        assertThat(run.err()).contains("3 of 4 checks failed", file.toString());
        assertThat(run.json("checks"))
                .allSatisfy(check -> assertThat(check).containsOnlyKeys("device", "name", "status", "detail"))
                .extracting(check -> check.get("status"))
                .containsExactly("passed", "failed", "failed", "failed");
        Command.Result report = read(file);
        List<Map<String, Object>> checks = report.json("checks");
        assertThat(text(checks.get(1), "detail")).contains("The JVM crashed: SIGSEGV", "libc");
        assertThat(text(checks.get(1), "crash")).contains("FatalDriver.allocate", "DriverMemoryChecks");
        assertThat(text(checks.get(1), "log")).contains("Last words of the driver");
        assertThat(text(checks.get(3), "detail")).contains("first differs at index 3");
        assertThat(text(checks.get(3), "stack")).contains("DriverAbilityChecks.copiesBetween");
        assertThat(text(checks.get(3), "log")).doesNotContain("Last words");
        assertThat(text(checks.get(2), "detail")).contains("No end after 3 s");
        assertThat(text(checks.get(2), "threads")).contains("FatalDriver.granularity", "Native threads");
        assertThat(checks.get(0)).containsEntry("route", "the fake driver alone");

        Map<String, Object> facts = report.json();
        assertThat(facts).containsEntry("finished", true);
        assertThat(text(facts, "machine")).contains(System.getProperty("os.version"));
        assertThat(text(facts, "java")).contains(Runtime.version().toString());
        assertThat(text(facts, "settings")).contains("pinned.max_bytes=1GiB");
        assertThat(text(facts, "devices")).contains("fake:0=Fake", "uuid=fake-0");
        assertThat(text(facts, "providers")).contains("driver fake=available", "/absent/python");
        assertThat(text(facts, "libraries")).contains("/libjvm.so");
        assertThat(text(facts, "bundles")).contains("fatal.driver");
        assertThat(report.out()).doesNotContain("hunter2");
        assertThat(temporary).isEmptyDirectory();
    }

    @Test
    void aCrashBeforeAnyCheckIsReportedToo() throws IOException {
        Path file = folder.resolve("report.json");

        hotbay("verify", "--report", file, "--bundle", FatalDriver.bundle(folder))
                .env("HOTBAY_JAVA_OPTS", "-D" + FatalDriver.AT_START + "=true")
                .run()
                .exitsWith(1);

        assertThat(read(file).json("checks")).singleElement().satisfies(check -> {
            assertThat(check).containsEntry("name", "process.starts").containsEntry("status", "failed");
            assertThat(text(check, "crash")).contains("FatalDriver.devices");
        });
    }

    @Test
    void aPassNamesTheVendorsLibraries() throws IOException {
        Path file = folder.resolve("report.json");

        String out = hotbay(
                        "verify",
                        "--report",
                        file,
                        "--emulate=cuda",
                        "--device=cuda:0",
                        "--check=collective.vendor-red")
                .env("HOTBAY_PYTHON", "/absent/python")
                .run()
                .succeeds()
                .out();

        assertThat(out).contains("cuda:0 (emulated): 1 passed, 0 failed");
        assertThat(read(file).json("checks"))
                .extracting(check -> check.get("status"), check -> check.get("route"))
                .containsExactly(tuple("passed", "nccl with 3 ranks"));
        assertThat(text(read(file).json(), "libraries")).contains("/libcuda.so", "/libnccl.so");
    }

    @Test
    void badInputIsRefusedAndCostsNoEarlierReport() throws IOException {
        Path file = Files.writeString(folder.resolve("report.json"), "earlier");

        assertThat(refusal("--report", folder.resolve("absent/report.json"))).contains("its folder does not exist");
        assertThat(refusal("--report", file, "--device", "absent:0")).contains("absent:0");
        assertThat(file).hasContent("earlier");
    }

    private static String refusal(Object... options) {
        Object[] arguments = new Object[options.length + 1];
        arguments[0] = "verify";
        System.arraycopy(options, 0, arguments, 1, options.length);
        return hotbay(arguments).run().exitsWith(2).err();
    }

    private static Command.Result read(Path file) throws IOException {
        return new Command.Result(0, Files.readString(file), "");
    }

    private static String text(Map<String, Object> fields, String name) {
        return String.valueOf(fields.get(name));
    }
}
