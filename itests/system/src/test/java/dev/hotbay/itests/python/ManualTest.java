package dev.hotbay.itests.python;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.Hotbay;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.itests.Command;
import dev.hotbay.python.Python;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The consumers that {@code docs/dlpack.md} shows. */
class ManualTest {
    @TempDir
    Path folder;

    private Path sample(String language, String file) throws IOException {
        String manual = Files.readString(Command.ROOT.resolve("docs/dlpack.md"));
        int start = manual.indexOf('\n', manual.indexOf("```" + language + "\n"));
        return Files.writeString(folder.resolve(file), manual.substring(start, manual.indexOf("```", start)));
    }

    @Test
    void theCConsumerReadsAnExportThroughTheRealHeader() throws Throwable {
        Path include =
                Environment.installed("headers", "include/dlpack/dlpack.h").resolve("include");
        Path library = folder.resolve("libsum.so");
        Command.of("cc", "-Wall", "-Werror", "-shared", "-fPIC", "-I", include, "-o", library, sample("c", "sum.c"))
                .run()
                .succeeds();
        try (Hotbay hotbay = Hotbay.start();
                Arena arena = Arena.ofConfined()) {
            MethodHandle sum = Linker.nativeLinker()
                    .downcallHandle(
                            SymbolLookup.libraryLookup(library, arena).findOrThrow("sum"),
                            FunctionDescriptor.of(ValueLayout.JAVA_DOUBLE, ValueLayout.JAVA_LONG));
            long exports = ManagedTensor.liveExports();
            long struct;
            try (Tensor tensor = hotbay.service(Devices.class).get("host:0").allocate(DataType.FLOAT32, 3)) {
                tensor.write(new float[] {1, 2, 4});
                struct = tensor.toDlpack(Abi.VERSIONED).detach();
            }
            assertThat((double) sum.invokeExact(struct)).isEqualTo(7);
            assertThat(ManagedTensor.liveExports()).isEqualTo(exports);
        }
    }

    @Test
    void thePythonConsumerRuns() throws IOException {
        try (Hotbay hotbay = Environment.start()) {
            Device host = hotbay.service(Devices.class).get("host:0");
            assertThat(hotbay.service(Python.class).run(host, sample("python", "share.py"), List.of()))
                    .isZero();
        }
    }
}
