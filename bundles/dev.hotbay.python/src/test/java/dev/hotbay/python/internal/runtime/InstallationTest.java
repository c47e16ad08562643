package dev.hotbay.python.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.UnavailableException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InstallationTest {
    private static final String GOOD =
            "version=3.10.0 executable=47 stable_abi=1 library=/lib/x.so library_name=libpython3.10.so";

    @TempDir
    Path folder;

    /** Writes a program that answers the probe with these facts, of which a later one replaces an earlier. */
    private String python(String facts) throws IOException {
        Path program = folder.resolve("python");
        Files.writeString(program, "#!/bin/sh\necho a banner\nprintf 'hotbay.%s\\n' " + facts + "\n");
        return Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"))
                .toString();
    }

    @ParameterizedTest
    @CsvSource({
        "version=3.9.18,too old",
        "version=2.7.18,too old",
        "stable_abi=0,stable ABI",
        "library=,has no libpython3.10.so",
        "executable=,does not answer"
    })
    void saysWhatIsMissing(String fault, String reason) throws IOException {
        String command = python(GOOD + " " + fault);
        assertThatThrownBy(() -> Installation.probe(command))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll(command, reason, "HOTBAY_PYTHON");
    }

    @Test
    void aPythonThatAppearsLaterIsFoundOnARescan() throws IOException {
        InstallationFinder discovery =
                new InstallationFinder(folder.resolve("python").toString());
        assertThatThrownBy(discovery::get).hasMessageContaining("not found");
        python(GOOD);
        assertThatThrownBy(discovery::get).hasMessageContaining("not found");
        discovery.forget();
        assertThat(discovery.get()).isEqualTo(new Installation("3.10.0", "/", "/lib/x.so", false));
    }
}
