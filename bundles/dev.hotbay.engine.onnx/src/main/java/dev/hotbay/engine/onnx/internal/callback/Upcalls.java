package dev.hotbay.engine.onnx.internal.callback;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Collections;

/** Makes C functions of methods. A method that throws there ends the process, so each catches everything. */
final class Upcalls {
    private Upcalls() {}

    /** The method takes so many {@code long}s, and returns one. It keeps its class loaded until the arena closes. */
    @SuppressWarnings("restricted")
    static long of(Arena arena, Object receiver, String method, int parameters) {
        MethodType type = MethodType.methodType(long.class, Collections.nCopies(parameters, long.class));
        MethodHandle handle;
        try {
            handle = MethodHandles.lookup().bind(receiver, method, type);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(method, e);
        }
        MemoryLayout[] words = Collections.nCopies(parameters, JAVA_LONG).toArray(MemoryLayout[]::new);
        return Linker.nativeLinker()
                .upcallStub(handle, FunctionDescriptor.of(JAVA_LONG, words), arena)
                .address();
    }
}
