package dev.hotbay.ffm;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Linker;

/** The dynamic loader. The JDK's own lookup cannot pass flags, and does not say why a library failed to load. */
@CHeader("dlfcn.h")
final class Dl {
    static final int RTLD_LAZY = 0x1;
    static final int RTLD_GLOBAL = 0x100;
    static final int RTLD_NODELETE = 0x1000;

    private static final CFunction OPEN = CFunction.of("dlopen", ADDRESS, ADDRESS, JAVA_INT);
    private static final CFunction SYM = CFunction.of("dlsym", ADDRESS, ADDRESS, ADDRESS);
    private static final CFunction ERROR = CFunction.of("dlerror", ADDRESS);

    private Dl() {}

    static long open(String file, int flags) {
        NativeAccess.require();
        try (Scratch name = Scratch.of(file)) {
            long handle = Bound.DLOPEN.call(name.address(), flags);
            if (handle == 0) {
                String error = NativeMemory.string(Bound.DLERROR.call());
                throw new NativeLinkException(error.isEmpty() ? file + ": cannot be loaded" : error);
            }
            return handle;
        }
    }

    static long symbol(long handle, String symbol) {
        try (Scratch name = Scratch.of(symbol)) {
            return Bound.DLSYM.call(handle, name.address());
        }
    }

    /** Bound together, since looking up dlerror after a failure would clear the error. */
    private static final class Bound {
        static final NativeFunction DLOPEN = bind(OPEN);
        static final NativeFunction DLSYM = bind(SYM);
        static final NativeFunction DLERROR = bind(ERROR);

        private static NativeFunction bind(CFunction function) {
            return new NativeFunction(
                    function,
                    Linker.nativeLinker()
                            .defaultLookup()
                            .findOrThrow(function.name())
                            .address());
        }
    }
}
