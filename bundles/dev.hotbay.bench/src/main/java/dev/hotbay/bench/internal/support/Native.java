package dev.hotbay.bench.internal.support;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Bare FFM handles, for peers that are C functions. Pointers are passed as numbers. */
public final class Native {
    private static final Linker LINKER = Linker.nativeLinker();

    private Native() {}

    /** A function of the C library. */
    public static MethodHandle libc(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), type, options);
    }

    /** A function of the library that returns a status. */
    public static MethodHandle function(SymbolLookup library, String name, MemoryLayout... parameters) {
        return LINKER.downcallHandle(library.findOrThrow(name), FunctionDescriptor.of(JAVA_INT, parameters));
    }

    /** The very library that a driver has loaded, by the start of its file's name. */
    public static SymbolLookup loaded(String name) {
        try (Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"))) {
            String mapping = mappings.filter(line -> line.contains("/" + name))
                    .findFirst()
                    .orElseThrow(() -> new IllegalStateException(name + " is not loaded."));
            return SymbolLookup.libraryLookup(Path.of(mapping.substring(mapping.indexOf('/'))), Arena.global());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void check(int status) {
        if (status != 0) {
            throw new IllegalStateException("A native call failed with code " + status + ".");
        }
    }
}
