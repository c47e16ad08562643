package dev.hotbay.itests.drivers;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.core.MemoryExhaustedException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.spi.CopyKind;
import dev.hotbay.device.spi.Kernels;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.driver.opencl.internal.OpenClDriver;
import dev.hotbay.emulators.Pocl;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.Scratch;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The OpenCL driver on PoCL, with no core above it. A user event holds a queue for as long as a test likes. */
@Timeout(120)
class OpenClTest {
    private static final int CL_QUEUE_CONTEXT = 0x1090;
    private static final int CL_CONTEXT_REFERENCE_COUNT = 0x1080;

    private final Deque<Runnable> releases = new ArrayDeque<>();
    private OpenClDriver driver;
    private long context;

    @BeforeEach
    void open() {
        assumeTrue(Pocl.isExpected(), "PoCL is not installed: run cnf/setup/opencl.sh.");
        driver = started();
        context = own(driver.openContext(1));
    }

    @AfterEach
    void close() {
        releases.forEach(Runnable::run);
    }

    @Test
    void theNextRevisionTakesOverAnEventThatIsPendingAndRecordsItAgain() {
        long first = own(driver.createStream(context));
        long second = own(driver.createStream(context));
        long event = own(driver.createEvent(context, true));
        long copied = own(driver.createEvent(context, true));
        long memory = own(driver.allocate(context, 1000));
        long pinned = own(driver.allocatePinned(context, 1000));
        assertThat(List.of(memory % 256, pinned % 256)).containsOnly(0L);
        assertThat(driver.isEventDone(context, event))
                .as("before it is recorded")
                .isTrue();
        Runnable resume = hold(first);
        driver.fill(context, memory, (byte) -7, 1000, first);
        driver.recordEvent(context, event, first);

        OpenClDriver next = started();
        assertThat(next.handleFormat()).isEqualTo(driver.handleFormat());
        next.waitForEvent(context, second, event);
        next.copy(context, CopyKind.DEVICE_TO_HOST, memory, pinned, 1000, second);
        next.recordEvent(context, copied, second);
        assertThat(next.isEventDone(context, event)).isFalse();
        assertThat(next.isStreamIdle(context, second)).isFalse();

        // The wait above keeps to the first recording.
        next.recordEvent(context, event, own(next.createStream(context)));
        next.awaitEvent(context, event);
        assertThat(next.isEventDone(context, copied)).isFalse();

        resume.run();
        next.awaitEvent(context, copied);
        assertThat(NativeMemory.ALL.asSlice(pinned, 1000).toArray(JAVA_BYTE)).containsOnly(-7);
        assertThat(next.elapsedNanos(context, event, copied)).isPositive();
        assertThat(OnEmulators.waitUntil(() -> next.isStreamIdle(context, second)))
                .isTrue();
    }

    @Test
    void theSynchronizerWaitsForALaterStreamOfAnyoneWhoOpensTheDevice() throws Exception {
        Runnable synchronizer = driver.synchronizer(context);
        assertThat(synchronizer).isInstanceOf(RecordedCalls.class);
        own(driver.createStream(context));
        OpenClDriver other = started();
        Runnable resume = hold(own(other.createStream(own(other.openContext(1)))));

        CompletableFuture<Void> waiting = CompletableFuture.runAsync(synchronizer, Thread.ofPlatform()::start);
        assertThatThrownBy(() -> waiting.get(50, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
        resume.run();
        waiting.get();
    }

    /** In PoCL every queue, event, allocation and program holds its context. */
    @Test
    void releasesLeaveNothingOnTheContext() {
        Owned opened = driver.openContext(0);
        long handle = opened.handle();
        Owned stream = driver.createStream(handle);
        long clContext = ask("clGetCommandQueueInfo", stream.handle(), CL_QUEUE_CONTEXT);
        long before = ask("clGetContextInfo", clContext, CL_CONTEXT_REFERENCE_COUNT);
        Owned event = driver.createEvent(handle, false);
        driver.recordEvent(handle, event.handle(), stream.handle());
        driver.recordEvent(handle, event.handle(), stream.handle());
        driver.awaitEvent(handle, event.handle());
        Kernels kernels = driver.ability(Kernels.class).orElseThrow();
        Owned module = kernels.compile(handle, "kernel void nothing() {}", List.of());
        Owned kernel = kernels.findKernel(handle, module.handle(), "nothing").orElseThrow();
        List<Owned> made =
                List.of(kernel, module, event, driver.allocate(handle, 1), driver.allocatePinned(handle, 1), stream);

        made.forEach(each -> each.release().run());
        Owned again = driver.createStream(handle);
        again.release().run();
        opened.release().run();

        assertThat(again.handle()).as("a spare queue serves again").isEqualTo(stream.handle());
        assertThat(made).allMatch(each -> each.release() instanceof RecordedCalls);
        OnEmulators.waitUntil(() -> ask("clGetContextInfo", clContext, CL_CONTEXT_REFERENCE_COUNT) <= before);
        assertThat(ask("clGetContextInfo", clContext, CL_CONTEXT_REFERENCE_COUNT))
                .isLessThanOrEqualTo(before);
    }

    @Test
    void theJvmKeepsItsSignalHandlers() {
        NativeLibrary process = NativeLibrary.process();
        CFunction sigaction = CFunction.of("sigaction", JAVA_INT, JAVA_INT, ADDRESS, ADDRESS);
        CFunction dladdr = CFunction.of("dladdr", JAVA_INT, ADDRESS, ADDRESS);
        int sigfpe = 8;
        int sigsegv = 11;
        int sigterm = 15;
        for (int signal : List.of(sigfpe, sigsegv, sigterm)) {
            try (Scratch action = Scratch.take(256);
                    Scratch place = Scratch.take(32)) {
                process.function(sigaction).call(signal, 0, action.address());
                process.function(dladdr).call(action.getLong(0), place.address());
                assertThat(NativeMemory.string(place.getLong(0))).endsWith("libjvm.so");
            }
        }
    }

    @Test
    void whatItCannotDoIsSaid() {
        assertThat(driver.freeMemory(context)).isNegative();
        assertThatThrownBy(() -> driver.allocate(context, Long.MAX_VALUE))
                .isInstanceOf(MemoryExhaustedException.class)
                .hasMessageContaining("in one piece");
        assertThatThrownBy(new OpenClDriver(Map.of("library", "/absent/libOpenCL.so.1"))::devices)
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("driver.opencl.library");
    }

    private static OpenClDriver started() {
        OpenClDriver driver = new OpenClDriver(Pocl.driverSettings());
        assertThat(driver.devices()).hasSize(2);
        return driver;
    }

    private long own(Owned made) {
        releases.push(made.release());
        return made.handle();
    }

    private Runnable hold(long queue) {
        long clContext = ask("clGetCommandQueueInfo", queue, CL_QUEUE_CONTEXT);
        long gate = call(CFunction.of("clCreateUserEvent", ADDRESS, ADDRESS, ADDRESS), clContext, 0);
        try (Scratch list = Scratch.take(Long.BYTES)) {
            list.setLong(0, gate);
            CFunction barrier =
                    CFunction.of("clEnqueueBarrierWithWaitList", JAVA_INT, ADDRESS, JAVA_INT, ADDRESS, ADDRESS);
            assertThat(call(barrier, queue, 1, list.address(), 0)).isZero();
        }
        Runnable open = () -> call(CFunction.of("clSetUserEventStatus", JAVA_INT, ADDRESS, JAVA_INT), gate, 0);
        releases.push(() -> call(CFunction.of("clReleaseEvent", JAVA_INT, ADDRESS), gate));
        releases.push(open);
        return open;
    }

    private static long ask(String function, long object, int question) {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            CFunction query = CFunction.of(function, JAVA_INT, ADDRESS, JAVA_INT, JAVA_LONG, ADDRESS, ADDRESS);
            assertThat(call(query, object, question, Long.BYTES, out.address(), 0))
                    .isZero();
            return out.getLong(0);
        }
    }

    private static long call(CFunction function, long... arguments) {
        return NativeLibrary.open(Pocl.library().toString()).function(function).call(arguments);
    }
}
