package dev.hotbay.engine.onnx.internal.callback;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.Errno;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeMemory;
import java.lang.foreign.MemorySegment;
import java.util.HexFormat;

/**
 * The one function that cannot be written in Java:
 *
 * <pre>{@code void *alloc(OrtAllocator *self, size_t size) { return upcall(self, size) ?: throw std::bad_alloc(); }}</pre>
 *
 * <p>ONNX Runtime writes through a null pointer from its allocator, but turns {@code std::bad_alloc} into an error of
 * the run. No C++ exception may pass through Java's frames, so these few instructions throw it after the upcall has
 * returned. They jump to the thrower, and leave no frame of their own that an unwinder would need a table for.
 */
@CHeader("sys/mman.h")
final class NullCheck implements AutoCloseable {
    private static final int PROT_READ = 1;
    private static final int PROT_WRITE = 2;
    private static final int PROT_EXEC = 4;
    private static final int MAP_PRIVATE = 0x2;
    private static final int MAP_ANONYMOUS = 0x20;
    private static final CFunction MMAP =
            CFunction.of("mmap", ADDRESS, ADDRESS, JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_LONG);
    private static final CFunction MPROTECT = CFunction.of("mprotect", JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT);
    private static final CFunction MUNMAP = CFunction.of("munmap", JAVA_INT, ADDRESS, JAVA_LONG);

    private final NativeLibrary libc = NativeLibrary.process();
    private final long address;

    NullCheck(long upcall) {
        byte[] code = Code.forThisProcessor();
        long thrower = NativeLibrary.open("libstdc++.so.6").symbol("_ZSt17__throw_bad_allocv");
        address = check(libc.function(MMAP)
                .callOrErrno(0, Code.BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        MemorySegment.copy(code, 0, NativeMemory.ALL, JAVA_BYTE, address, code.length);
        NativeMemory.ALL.set(JAVA_LONG, address + Code.UPCALL, upcall);
        NativeMemory.ALL.set(JAVA_LONG, address + Code.THROWER, thrower);
        // On Arm, the kernel also brings the instruction cache up to date here.
        check(libc.function(MPROTECT).callOrErrno(address, Code.BYTES, PROT_READ | PROT_EXEC));
    }

    long address() {
        return address;
    }

    @Override
    public void close() {
        libc.function(MUNMAP).call(address, Code.BYTES);
    }

    private static long check(long result) {
        if (result < 0) {
            throw new UnavailableException("The engine cannot map a page of code: " + Errno.name(-result)
                    + ". Free some memory, or allow this process to make executable memory.");
        }
        return result;
    }

    /** The instructions, which two pointers follow. */
    private static final class Code {
        static final int UPCALL = 32;
        static final int THROWER = 40;
        static final int BYTES = 48;

        private static final String X64 = ""
                + "50" //           push rax             aligns the stack
                + "ff1519000000" // call [UPCALL]
                + "59" //           pop  rcx
                + "4885c0" //       test rax, rax
                + "7401" //         jz   over the ret
                + "c3" //           ret
                + "ff2514000000"; // jmp [THROWER]

        private static final String AARCH64 = ""
                + "fd7bbfa9" // stp x29, x30, [sp, #-16]!
                + "f0000058" // ldr x16, UPCALL
                + "00023fd6" // blr x16
                + "fd7bc1a8" // ldp x29, x30, [sp], #16
                + "400000b4" // cbz x0, over the ret
                + "c0035fd6" // ret
                + "90000058" // ldr x16, THROWER
                + "00021fd6"; // br x16

        static byte[] forThisProcessor() {
            String processor = System.getProperty("os.arch", "");
            return HexFormat.of()
                    .parseHex(
                            switch (processor) {
                                case "amd64" -> X64;
                                case "aarch64" -> AARCH64;
                                default ->
                                    throw new UnavailableException(
                                            "The ONNX engine runs on x64 and aarch64, and not on " + processor + ".");
                            });
        }
    }
}
