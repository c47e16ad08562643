package dev.hotbay.driver.opencl.internal;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.NativeLibrary;

/** What the driver uses of the C library. */
@CHeader({"pthread.h", "signal.h", "strings.h"})
final class Libc {
    static final int SIGSYS = 31;

    static final CFunction BZERO = CFunction.ofVoid("bzero", ADDRESS, JAVA_LONG);
    static final CFunction MUTEX_LOCK = CFunction.of("pthread_mutex_lock", JAVA_INT, ADDRESS);
    static final CFunction MUTEX_UNLOCK = CFunction.of("pthread_mutex_unlock", JAVA_INT, ADDRESS);
    static final CFunction SIGACTION = CFunction.of("sigaction", JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);

    private Libc() {}

    static NativeFunction function(CFunction declaration) {
        return Bound.LIBRARY.function(declaration);
    }

    private static final class Bound {
        static final NativeLibrary LIBRARY = NativeLibrary.process();
    }
}
