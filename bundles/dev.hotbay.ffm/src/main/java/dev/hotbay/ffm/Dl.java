package dev.hotbay.ffm;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Linker;

/** The dynamic loader. The JDK's own lookup cannot pass flags, and does not say why a library failed to load. */
@CHeader("dlfcn.h")
final class Dl {
    static final int RTLD_LAZY = 0x1;
    static final int RTLD_NOLOAD = 0x4;
    static final int RTLD_GLOBAL = 0x100;
    static final int RTLD_NODELETE = 0x1000;
    static final int RTLD_DI_LINKMAP = 2;

    private static final CFunction OPEN = CFunction.of("dlopen", ADDRESS, ADDRESS, JAVA_INT);
    private static final CFunction SYM = CFunction.of("dlsym", ADDRESS, ADDRESS, ADDRESS);
    private static final CFunction INFO = CFunction.of("dlinfo", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS);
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

    /** The handle of a library that is loaded already, or 0. */
    static long loaded(String file) {
        NativeAccess.require();
        try (Scratch name = Scratch.of(file)) {
            long handle = Bound.DLOPEN.call(name.address(), RTLD_LAZY | RTLD_NOLOAD);
            Bound.DLERROR.call(); // Or the next library to ask would take the error as its own.
            return handle;
        }
    }

    /** The file of a loaded library: {@code l_name}, the second word of its {@code link_map}. */
    static String file(long handle) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            return Bound.DLINFO.call(handle, RTLD_DI_LINKMAP, out.address()) == 0
                    ? NativeMemory.string(NativeMemory.ALL.get(JAVA_LONG, out.getLong(0) + Long.BYTES))
                    : "";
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
        static final NativeFunction DLINFO = bind(INFO);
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
