package dev.hotbay.dlpack;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** The C heap, and calls to a peer's deleter. */
final class NativeCalls {
    private static final Linker LINKER = Linker.nativeLinker();

    // The heap's calls are brief and never call back, so they need not leave Java's thread state.
    private static final MethodHandle MALLOC = LINKER.downcallHandle(
            LINKER.defaultLookup().findOrThrow("malloc"),
            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG),
            Linker.Option.critical(false));
    private static final MethodHandle FREE = LINKER.downcallHandle(
            LINKER.defaultLookup().findOrThrow("free"),
            FunctionDescriptor.ofVoid(JAVA_LONG),
            Linker.Option.critical(false));
    private static final MethodHandle CALL = LINKER.downcallHandle(FunctionDescriptor.ofVoid(JAVA_LONG));

    private NativeCalls() {}

    static long malloc(long bytes) {
        long address;
        try {
            address = (long) MALLOC.invokeExact(bytes);
        } catch (Throwable e) {
            throw new LinkageError("malloc could not be called", e);
        }
        if (address == 0) {
            throw new OutOfMemoryError("No native memory is left for a DLPack struct");
        }
        return address;
    }

    static void free(long address) {
        try {
            FREE.invokeExact(address);
        } catch (Throwable e) {
            throw new LinkageError("free could not be called", e);
        }
    }

    static void call(MemorySegment function, long argument) {
        try {
            CALL.invokeExact(function, argument);
        } catch (Throwable e) {
            throw new LinkageError("A native function could not be called", e);
        }
    }
}
