package dev.hotbay.shared.gds;

import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.Scratch;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.function.IntFunction;

/**
 * A library's read or write. It fails in three ways: with -1 and {@code errno}, with its own code negated, and with a
 * small code negated: an errno in cuFile, the GPU driver's in hipFile.
 * {@link NativeFunction#callOrErrno} could not tell the first from the last.
 */
final class BlockingTransfer {
    private final String name;
    private final MethodHandle handle;
    private final GdsAbi abi;
    private final IntFunction<String> codeNames;

    BlockingTransfer(NativeFunction function, GdsAbi abi, IntFunction<String> codeNames) {
        this.name = function.name();
        this.handle = function.handle(Linker.Option.captureCallState("errno"));
        this.abi = abi;
        this.codeNames = codeNames;
    }

    long run(long file, long base, long byteSize, long fileOffset, long baseOffset) {
        try (Scratch errno = Scratch.take(Integer.BYTES)) {
            long result;
            try {
                result = (long) handle.invokeExact(
                        errno.segment(),
                        MemorySegment.ofAddress(file),
                        MemorySegment.ofAddress(base),
                        byteSize,
                        fileOffset,
                        baseOffset);
            } catch (Throwable e) {
                throw new LinkageError("Cannot call " + name, e);
            }
            if (result < 0) {
                throw GdsErrors.ofTransfer(name, result, errno.getInt(0), abi, codeNames);
            }
            return result;
        }
    }
}
