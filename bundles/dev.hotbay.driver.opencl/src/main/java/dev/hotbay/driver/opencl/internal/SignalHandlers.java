package dev.hotbay.driver.opencl.internal;

import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.Scratch;
import java.util.function.Supplier;

/**
 * Keeps the process's signal handlers across a call that starts LLVM. When PoCL 7.1 lists its devices, LLVM takes
 * {@code SIGSEGV}, {@code SIGTERM} and a dozen more for its crash reports. The JVM raises {@code SIGSEGV} in normal
 * work, and LLVM's handler is a one-shot: two at once would end the process.
 */
final class SignalHandlers {
    /** More than a {@code struct sigaction} takes on any 64-bit Linux. Its first member is the handler. */
    private static final long ACTION_BYTES = 256;

    private SignalHandlers() {}

    /** One call at a time, lest a second save the handlers that the first is about to remove. */
    static synchronized <T> T keptAcross(Supplier<T> call) {
        NativeFunction sigaction = Libc.function(Libc.SIGACTION);
        try (Scratch saved = Scratch.take((Libc.SIGSYS + 1) * ACTION_BYTES);
                Scratch current = Scratch.take(ACTION_BYTES)) {
            for (int signal = 1; signal <= Libc.SIGSYS; signal++) {
                sigaction.call(signal, 0, saved.address() + signal * ACTION_BYTES);
            }
            try {
                return call.get();
            } finally {
                for (int signal = 1; signal <= Libc.SIGSYS; signal++) {
                    sigaction.call(signal, 0, current.address());
                    if (current.getLong(0) != saved.getLong(signal * ACTION_BYTES)) {
                        sigaction.call(signal, saved.address() + signal * ACTION_BYTES, 0);
                    }
                }
            }
        }
    }
}
