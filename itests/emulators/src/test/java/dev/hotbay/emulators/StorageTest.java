package dev.hotbay.emulators;

import static dev.hotbay.emulators.Library.OUT;
import static dev.hotbay.emulators.Library.words;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StorageTest extends OnCuda {
    private Library cuFile;
    private long file;

    @BeforeEach
    void open(@TempDir Path folder) throws IOException {
        Path path = Files.write(folder.resolve("data"), new byte[] {0, 1, 2, 3, 4, 5, 6, 7});
        // The C library's symbols are found through any library that links to it.
        int descriptor =
                cuda.code("open", Arena.global().allocateFrom(path.toString()).address(), 0);
        cuFile = new Library(EMULATOR.storageLibrary().orElseThrow());
        cuFile.ok("cuFileDriverOpen");
        file = cuFile.get("cuFileHandleRegister", OUT, words(1, descriptor, 0).address());
        later(() -> {
            cuFile.code("cuFileHandleDeregister", file);
            cuFile.ok("cuFileDriverClose_v2");
            cuda.ok("close", descriptor);
        });
    }

    @Test
    void readsAsynchronousArgumentsOnlyWhenTheStreamGetsThere() {
        long memory = allocate(8);
        MemorySegment cells = words(1, 0, 0, -1);
        long at = cells.address();
        EMULATOR.stall(stream);
        cuFile.ok("cuFileReadAsync", file, memory, at, at + 8, at + 16, at + 24, stream);
        cells.copyFrom(words(3, 4));
        EMULATOR.release(stream);
        cuda.ok("cuStreamSynchronize", stream);

        assertThat(cells.getAtIndex(JAVA_LONG, 3)).isEqualTo(3);
        assertThat(EMULATOR.read(memory, 3)).containsExactly(4, 5, 6);
    }

    @Test
    void transfersEndShortAtTheLimitAndAtTheEndOfTheFile() {
        long memory = allocate(16);
        assertThat(cuFile.code("cuFileRead", file, memory, 16, 2, 0)).isEqualTo(6);
        EMULATOR.set(Knob.TRANSFER_LIMIT, 4);
        assertThat(cuFile.code("cuFileRead", file, memory, 8, 0, 0)).isEqualTo(4);
    }

    @Test
    void refusesToRegisterHostMemory() {
        assertThat(cuFile.code("cuFileBufRegister", words(0).address(), 8, 0)).isEqualTo(5013);
    }
}
