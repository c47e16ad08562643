package dev.hotbay.storage.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.hotbay.storage.Storage.Mode;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.internal.posix.Descriptor;
import dev.hotbay.storage.internal.posix.Replacement;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;

class ReplacementTest extends StorageFixture {
    private static final byte[] OLD = {9, 9, 9};

    @Test
    void takesTheOldFilesPlaceAndPermissionsOnlyAtCommit() throws IOException {
        Path path = Files.write(folder.resolve("data"), OLD);
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("r--r-----"));
        StorageFile file = storage.open(path, Mode.REPLACE, device.scope());
        file.writeFully(0, MemorySegment.ofArray(pattern(2)));
        assertThat(path).hasBinaryContent(OLD);

        file.commit();
        assertThat(path).hasBinaryContent(pattern(2));
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)))
                .isEqualTo("r--r-----");
        assertThat(names()).containsExactly("data");
        assertThat(descriptors()).isZero();
    }

    @Test
    void closedUncommittedItLeavesNoTrace() throws IOException {
        try (StorageFile file = open(OLD, Mode.REPLACE)) {
            file.writeFully(0, MemorySegment.ofArray(pattern(2)));
        }
        assertThat(folder.resolve("data")).hasBinaryContent(OLD);
        assertThat(names()).containsExactly("data");
    }

    @Test
    void cannotBeCommittedBeforeItsWritesEndOrAfterOneFailed() throws IOException {
        StorageFile file = open(OLD, Mode.REPLACE);
        var write = file.write(0, device.allocateZeroed(8), stalledStream());
        assertThatIllegalStateException().isThrownBy(file::commit);
        gate.complete(null);
        write.await();

        var closed = device.newStream();
        closed.close();
        assertThatIllegalStateException().isThrownBy(() -> file.write(8, device.allocateZeroed(8), closed));
        assertThatIllegalStateException().isThrownBy(file::commit).withMessageContaining("has failed");
        assertThat(folder.resolve("data")).hasBinaryContent(OLD);
    }

    @Test
    void whereAFileMustHaveANameItHasAHiddenOneUntilItIsCommittedOrDiscarded() throws IOException {
        Path path = Files.write(folder.resolve("data"), OLD);
        for (boolean commit : new boolean[] {false, true}) {
            var replacement = new Replacement(path, /* mayBeNameless= */ false);
            try (Descriptor descriptor = replacement.descriptor()) {
                Files.write(descriptor.link(), pattern(2));
                assertThat(names()).hasSize(2).anyMatch(name -> name.matches("\\.hotbay-.*\\.tmp"));
                assertThat(path).hasBinaryContent(OLD);
                if (commit) {
                    replacement.commit();
                }
            }
            replacement.discard();
            assertThat(path).hasBinaryContent(commit ? pattern(2) : OLD);
            assertThat(names()).containsExactly("data");
        }
    }
}
