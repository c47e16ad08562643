package dev.hotbay.collective.mpi.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.lang.foreign.AddressLayout;
import java.lang.foreign.MemoryLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compares the bindings with what the C compiler makes of each real {@code mpi.h}. */
class MpiHeaderTest {
    private static final int POINTER_TYPE_CLASS = 5;

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"OPEN_MPI, mpicc.openmpi", "MPICH, mpicc.mpich"})
    void bindingsMatchTheHeader(MpiAbi abi, String compiler) throws Exception {
        boolean installed = Files.isExecutable(Path.of("/usr/bin", compiler));
        assumeTrue(installed || "true".equals(System.getenv("CI")), compiler + " is missing: run cnf/setup/mpi.sh");
        Files.writeString(folder.resolve("header.c"), "#include <mpi.h>\n");
        String header = run(compiler, "-E", "-P", "header.c");

        List<String> claims = new ArrayList<>(List.of(
                "MPI_SUCCESS == " + MpiAbi.MPI_SUCCESS,
                "MPI_THREAD_SERIALIZED == " + MpiAbi.MPI_THREAD_SERIALIZED,
                "MPI_THREAD_MULTIPLE == " + MpiAbi.MPI_THREAD_MULTIPLE,
                "sizeof(MPI_Status) <= " + MpiAbi.STATUS_BYTES,
                "MPI_MAX_ERROR_STRING <= " + MpiAbi.ERROR_STRING_BYTES,
                "MPI_MAX_LIBRARY_VERSION_STRING <= " + MpiAbi.VERSION_STRING_BYTES,
                hasLayout("MPI_Request", abi.handle())));
        for (MpiObject object : MpiObject.values()) {
            String value = abi == MpiAbi.MPICH ? "" + object.mpichHandle() : "(void *) &" + object.openMpiSymbol();
            claims.add("MPI_" + object + " == " + value);
        }
        for (MpiFunction function : MpiFunction.values()) {
            List<MemoryLayout> bound = function.declaration(abi).descriptor().argumentLayouts();
            List<String> declared = parameterTypes(header, function);
            assertThat(bound).as("parameters of %s", function).hasSameSizeAs(declared);
            for (int i = 0; i < bound.size(); i++) {
                claims.add(hasLayout(declared.get(i), bound.get(i)) + " /* " + function + " */");
            }
        }

        StringBuilder source = new StringBuilder("#include <mpi.h>\n#include <stdio.h>\nint main(void) {\n");
        claims.forEach(claim -> source.append("if (!(%s)) puts(\"%s\");\n".formatted(claim, claim)));
        Files.writeString(folder.resolve("claims.c"), source + "return puts(\"checked\") < 0; }\n");
        run(compiler, "-o", "claims", "claims.c");
        assertThat(run(folder.resolve("claims").toString()).lines()).containsExactly("checked");
    }

    private static List<String> parameterTypes(String header, MpiFunction function) {
        Matcher prototype =
                Pattern.compile("\\bint " + function + "\\s*\\(([^)]*)\\)").matcher(header);
        assertThat(prototype.find())
                .as("%s is declared, and returns int", function)
                .isTrue();
        return prototype.group(1).equals("void")
                ? List.of()
                : Pattern.compile(",")
                        .splitAsStream(prototype.group(1))
                        .map(parameter -> parameter.replaceAll("\\w+\\s*$", "").strip())
                        .toList();
    }

    private static String hasLayout(String type, MemoryLayout layout) {
        return "sizeof(%s) == %d && (__builtin_classify_type((%s) 0) == %d) == %d"
                .formatted(type, layout.byteSize(), type, POINTER_TYPE_CLASS, layout instanceof AddressLayout ? 1 : 0);
    }

    private String run(String... command) throws Exception {
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes());
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
