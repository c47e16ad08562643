package dev.hotbay.emulators;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;

/** Calls a library's functions that take and give only integers and pointers. */
@SuppressWarnings("restricted")
final class Control {
    /** A callee ignores the words that it does not declare, so one handle serves every function. */
    private static final int WORDS = 8;

    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(FunctionDescriptor.of(
                    JAVA_LONG, Collections.nCopies(WORDS, JAVA_LONG).toArray(MemoryLayout[]::new)))
            .asSpreader(long[].class, WORDS);

    private final SymbolLookup library;

    Control(Path file) {
        library = SymbolLookup.libraryLookup(file, Arena.global());
    }

    long call(String symbol, long... arguments) {
        try {
            return (long) CALL.invokeExact(library.findOrThrow(symbol), Arrays.copyOf(arguments, WORDS));
        } catch (Throwable thrown) {
            throw new IllegalStateException("The call of " + symbol + " failed.", thrown);
        }
    }
}
