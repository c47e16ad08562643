package dev.hotbay.dlpack;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Three pages, of which the middle one is read-only. */
class WritabilityTest {
    /** A multiple of every page size. */
    private static final long PAGE = 1 << 16;

    private static final DlDevice CPU = new DlDevice(DlDevice.CPU, 0);

    private final Arena arena = Arena.ofConfined();
    private long base;

    @BeforeEach
    void map(@TempDir Path folder) throws Throwable {
        try (var file = FileChannel.open(
                folder.resolve("pages"),
                StandardOpenOption.CREATE,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE)) {
            base = file.map(FileChannel.MapMode.READ_WRITE, 0, 3 * PAGE, arena).address();
        }
        Linker linker = Linker.nativeLinker();
        int status = (int) linker.downcallHandle(
                        linker.defaultLookup().findOrThrow("mprotect"),
                        FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT))
                .invokeExact(base + PAGE, PAGE, 1);
        assertThat(status).isZero();
    }

    @AfterEach
    void unmap() {
        arena.close();
    }

    @ParameterizedTest
    @CsvSource({"0,65536,true", "0,65537,false", "131071,131073,false", "131072,196608,true", "0,196608,false"})
    void bothWaysOfAskingSeeEveryPage(long start, long end, boolean writable) throws IOException {
        assertThat(PagePermissions.scan(base + start, base + end)).isEqualTo(writable);
        PagePermissions.query(base + start, base + end)
                .ifPresent(answer -> assertThat(answer).isEqualTo(writable));
    }

    @Test
    void whatIsNotMappedIsNotWritable() throws IOException {
        assertThat(PagePermissions.scan(8, 16)).isFalse();
        assertThat(PagePermissions.query(8, 16).orElse(false)).isFalse();
    }

    @Test
    void aLegacyStructIsAsWritableAsItsPages() {
        Layout reversed = Layout.strided(DataType.UINT8, new long[] {2}, new long[] {-1});
        assertThat(isWritable(base + 2 * PAGE + 1, CPU, reversed)).isTrue();
        assertThat(isWritable(base + 2 * PAGE, CPU, reversed)).isFalse();
        assertThat(isWritable(base + PAGE, CPU, Layout.dense(DataType.UINT8, 0)))
                .isTrue();
        assertThat(isWritable(base + PAGE, new DlDevice(DlDevice.CUDA, 0), reversed))
                .as("a device's address means nothing on the host")
                .isTrue();
    }

    private static boolean isWritable(long address, DlDevice device, Layout layout) {
        var memory = new TensorDescriptor(address, device, layout, false);
        try (ManagedTensor tensor = ManagedTensor.exportUnchecked(memory, Abi.LEGACY, () -> {})) {
            return tensor.isWritable();
        }
    }
}
