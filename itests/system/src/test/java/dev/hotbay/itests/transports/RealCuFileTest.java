package dev.hotbay.itests.transports;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.itests.Command;
import dev.hotbay.storage.cufile.internal.CuFileStorage;
import dev.hotbay.storage.spi.DirectStorage;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** NVIDIA's own cuFile, which without a GPU still moves bytes between tmpfs and host memory. */
@EnabledIfEnvironmentVariable(named = "HOTBAY_TEST_FULL", matches = "1", disabledReason = "It needs a large download.")
class RealCuFileTest {
    @Test
    void takesHotbaysStructsAndReportsItsErrorsThroughThem(@TempDir Path folder) throws IOException {
        Path library = Command.CACHE.resolve("vendor-libraries/cufile/lib/libcufile.so.0");
        Support.require(Files.exists(library), library + " is missing. Run cnf/setup/vendor-libraries.sh.");
        List<Object> prefix = List.of("env");
        if (!Files.exists(Path.of("/proc/modules"))) {
            Support.skipUnless(Support.mayCreateNamespaces(), "cuFile needs /proc/modules, or the right to mount one.");
            prefix = List.of("unshare", "--mount", Support.resource("with-kernel-modules.sh"));
        }
        Path file = Files.createTempFile(Path.of("/dev/shm"), "hotbay-cufile-", "");
        try {
            // In a process and a folder of its own, as the library starts threads and writes a log.
            Support.command(prefix, Support.java(RealCuFileTest.class, library, file))
                    .in(folder)
                    .run()
                    .succeeds();

            assertThat(Files.readString(file)).isEqualTo("\0\0\0direct");
        } finally {
            Files.delete(file);
        }
    }

    public static void main(String[] arguments) {
        DirectStorage cufile = new CuFileStorage(Map.of("library", arguments[0]));
        MemorySegment memory = Arena.global().allocate(4096, 4096);
        memory.setString(0, "indirect");
        try (Descriptor descriptor = Descriptor.open(Path.of(arguments[1]))) {
            long file = cufile.registerFile(descriptor.number());
            assertThat(cufile.write(file, memory.address(), 6, 3, 2)).isEqualTo(6);
            assertThat(cufile.read(file, memory.address(), 100, 5, 1000)).isEqualTo(4);
            assertThat(memory.getString(1000)).isEqualTo("rect");
            assertThat(cufile.mayFallBack(false)).as("compatibility mode is on").isTrue();
            if (!Files.exists(Path.of("/proc/driver/nvidia-fs"))) {
                assertThat(cufile.whyNoDirectPath().orElseThrow()).contains("nvidia-fs");
            }

            assertThatThrownBy(() -> cufile.registerFile(descriptor.number()))
                    .hasMessageContainingAll("cuFileHandleRegister", "5028", "CU_FILE_HANDLE_ALREADY_REGISTERED");
            assertThatThrownBy(() -> cufile.readAsync(
                            file, memory.address(), StorageProviderTest.at(StorageProviderTest.cells(1, 0, 0)), 0))
                    .hasMessageContainingAll("cuFileReadAsync", "5022", "CU_FILE_INVALID_VALUE");
            cufile.deregisterFile(file);
        }
        cufile.close();
    }
}
