package dev.hotbay.ffm;

import static java.lang.foreign.MemoryLayout.structLayout;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.util.Collections;
import org.junit.jupiter.api.Test;

class NativeFunctionTest {
    private final NativeLibrary libc = NativeLibrary.process();

    @Test
    void aNegativeIntResultIsSignExtended() {
        try (Scratch text = Scratch.of("-42")) {
            assertThat(libc.function(CFunction.of("atoi", JAVA_INT, ADDRESS)).call(text.address()))
                    .isEqualTo(-42);
        }
    }

    @Test
    void aSmallStructComesBackPacked() {
        CFunction div = CFunction.of("div", structLayout(JAVA_INT, JAVA_INT), JAVA_INT, JAVA_INT);
        long packed = libc.function(div).call(-17, 5);
        assertThat((int) packed).isEqualTo(-3);
        assertThat((int) (packed >> 32)).isEqualTo(-2);
    }

    @Test
    void intsBeyondTheRegistersArriveInOrder() throws Exception {
        CFunction nine = CFunction.of(
                "digits", JAVA_LONG, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT,
                JAVA_INT);
        var digits = MethodHandles.lookup()
                .findStatic(getClass(), "digits", MethodType.methodType(long.class, Collections.nCopies(9, int.class)));
        try (Arena arena = Arena.ofConfined()) {
            long stub = Linker.nativeLinker()
                    .upcallStub(digits, nine.descriptor(), arena)
                    .address();
            assertThat(new NativeFunction(nine, stub).call(1, 2, 3, 4, 5, 6, 7, 8, -9))
                    .isEqualTo(123_456_789);
        }
    }

    @Test
    void aFailureReturnsItsErrno() {
        NativeFunction open = libc.function(CFunction.of("open", JAVA_INT, ADDRESS, JAVA_INT));
        try (Scratch path = Scratch.of("/no/such/file")) {
            long result = open.callOrErrno(path.address(), 0);
            assertThat(result).isEqualTo(-Errno.ENOENT);
            assertThat(Errno.describe(result)).startsWith("ENOENT: ").hasSizeGreaterThan(12);
        }
        assertThat(libc.function(CFunction.of("getpid", JAVA_INT)).callOrErrno())
                .isEqualTo(ProcessHandle.current().pid());
    }

    @Test
    void theWrongNumberOfArgumentsIsRefused() {
        NativeFunction abs = libc.function(CFunction.of("abs", JAVA_INT, JAVA_INT));
        assertThatThrownBy(() -> abs.call(1, 2)).hasMessage("abs takes 1 arguments, not 2.");
    }

    @Test
    void floatingPointGoesThroughAnExactHandle() throws Throwable {
        NativeFunction ldexp = libc.function(CFunction.of("ldexp", JAVA_DOUBLE, JAVA_DOUBLE, JAVA_INT));
        assertThatThrownBy(() -> ldexp.call(1, 2)).hasMessageContaining("handle()");
        assertThat((double) ldexp.handle().invokeExact(1.5, 3)).isEqualTo(12.0);
    }

    @Test
    void aCallWithAnOutParameterAllocatesNothing() {
        CFunction time = CFunction.of("time", JAVA_LONG, ADDRESS);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        int calls = 20_000;
        long allocated = Long.MAX_VALUE;
        for (int round = 0; round < 200 && allocated >= calls; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < calls; i++) {
                try (Scratch out = Scratch.take(8)) {
                    libc.function(time).call(out.address());
                }
            }
            allocated = threads.getCurrentThreadAllocatedBytes() - before;
        }
        assertThat(allocated).isLessThan(calls);
    }

    static long digits(int a, int b, int c, int d, int e, int f, int g, int h, int negated) {
        return Long.parseLong("" + a + b + c + d + e + f + g + h + -negated);
    }
}
