package dev.hotbay.abi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.emulators.Emulator;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The emulators agree with the real headers, and have all that is bound. */
class EmulatorsTest {
    /**
     * Under the real header a wrong or invented prototype does not compile, and a wrong constant or layout compiles to other code.
     */
    @ParameterizedTest
    @CsvSource({
        "HIP_6, hip.c, c", "HIP_6, nccl.c, c", "HIP_6, hipfile.c, c",
        "HIP_7, hip.c, c", "HIP_7, nccl.c, c", "HIP_7, hipfile.c, c",
        "ASCEND, acl.c, c", "ASCEND, hccl.c, c++"
    })
    void compilesToTheSameCodeUnderTheRealHeader(Headers headers, String file, String language, @TempDir Path scratch)
            throws Exception {
        Path assembly = scratch.resolve("emulator.s");
        List<String> command = new ArrayList<>(List.of("cc", "-S", "-O1", "-o", assembly.toString(), "-x", language));
        command.addAll(headers.options(scratch));
        command.add("-I" + Headers.EMULATORS.resolve("include"));
        command.add(Headers.EMULATORS.resolve("vendors").resolve(file).toString());
        Tools.run(command);
        List<String> own = withoutPrivateNames(Files.readString(assembly));
        command.addAll(List.of("-DEMU_VENDOR_HEADERS", "-Werror=missing-declarations"));
        Tools.run(command);

        assertThat(withoutPrivateNames(Files.readString(assembly))).isEqualTo(own);
    }

    @ParameterizedTest
    @CsvSource({
        "CUDA, driver.cuda, cuda.h", "CUDA, collective.nccl, nccl.h", "CUDA, storage.cufile, cufile.h",
        "ROCM, driver.rocm, hip/", "ROCM, collective.rccl, nccl.h", "ROCM, storage.hipfile, hipfile.h",
        "ASCEND, driver.ascend, acl/", "ASCEND, collective.hccl, hccl/"
    })
    void hasEveryBoundSymbol(Emulator emulator, String bundle, String header) {
        if (!emulator.isAvailable()) {
            Tools.missing("the emulator of " + emulator);
        }
        SymbolLookup library =
                SymbolLookup.libraryLookup(Path.of(emulator.settings().get(bundle + ".library")), Arena.global());
        assertThat(Binding.symbolsOf(header))
                .allMatch(symbol -> library.find(symbol).isPresent());
    }

    /** The numbers of labels, and the mangled names of static functions, depend on what else a header declares. */
    private static List<String> withoutPrivateNames(String assembly) {
        return assembly.replaceAll("\\.LF[BE]\\d+|\\.LLSDA\\w+|_ZL\\w+|_ZZL\\w+", "private")
                .lines()
                .toList();
    }
}
