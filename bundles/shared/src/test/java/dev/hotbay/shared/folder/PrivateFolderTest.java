package dev.hotbay.shared.folder;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PrivateFolderTest {
    @Test
    void createsAFolderForTheOwnerAloneAndFindsItAgain(@TempDir Path parent) throws IOException {
        Path folder = PrivateFolder.open(parent.resolve("absent"), "test");

        assertThat(Files.getPosixFilePermissions(folder)).isEqualTo(PosixFilePermissions.fromString("rwx------"));
        assertThat(PrivateFolder.open(parent.resolve("absent"), "test")).isEqualTo(folder);
    }

    @Test
    void refusesALinkAndAFolderThatOthersCanEnter(@TempDir Path parent) throws IOException {
        Path folder = PrivateFolder.open(parent, "test");
        Files.createSymbolicLink(PrivateFolder.locate(parent, "link"), folder);
        assertThatIOException().isThrownBy(() -> PrivateFolder.open(parent, "link"));

        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-x---"));
        assertThatIOException()
                .isThrownBy(() -> PrivateFolder.open(parent, "test"))
                .withMessageContaining("mode 700");
    }
}
