package dev.hotbay.itests.python;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StableAbiTest {
    private static final Path BINDING =
            Command.ROOT.resolve("bundles/dev.hotbay.python/src/main/java/dev/hotbay/python/internal/capi/CApi.java");

    @TempDir
    Path folder;

    @Test
    void everyBoundFunctionIsInTheLimitedApiOfTheOldestSupportedPython() throws IOException {
        List<String> bound = Pattern.compile("\"(Py\\w+)\"")
                .matcher(Files.readString(BINDING))
                .results()
                .map(name -> name.group(1))
                .toList();
        assertThat(bound).contains("Py_InitializeEx");
        compile(bound).run().succeeds();
        assertThat(compile(List.of("PyObject_VectorcallMethod")).run().status()).isNotZero();
    }

    private Command compile(List<String> functions) throws IOException {
        String include = Command.of(
                        Environment.python(), "-c", "import sysconfig; print(sysconfig.get_path('include'))")
                .run()
                .succeeds()
                .out()
                .strip();
        Path source = Files.writeString(
                folder.resolve("bound.c"),
                "#include <Python.h>\nvoid *bound[] = {" + String.join(", ", functions) + "};\n");
        return Command.of("cc", "-fsyntax-only", "-w", "-DPy_LIMITED_API=0x030A0000", "-I", include, source);
    }
}
