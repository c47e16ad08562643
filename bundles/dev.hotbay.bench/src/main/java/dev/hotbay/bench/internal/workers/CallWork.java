package dev.hotbay.bench.internal.workers;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.bench.internal.support.Native;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/** A queued fill on the CUDA emulator, set to do nothing, beside the vendor calls that Hotbay makes for it. */
final class CallWork {
    private static final int BYTES = 256;

    /** The emulator's knob that makes fills and events do nothing. */
    private static final int HOLLOW = 4;

    private static final int COUNTED_FILLS = 201;

    private final DeviceStream stream;

    /** A stream of the peer's own, as Hotbay must watch one whose handle is out for other libraries' captures. */
    private final DeviceStream peerStream;

    private final Buffer buffer;
    private final long rawStream;
    private final MemorySegment out = Arena.ofAuto().allocate(JAVA_LONG, 8);
    private long context;
    private long event;

    private CallWork(DeviceStream stream, DeviceStream peerStream, Buffer buffer) {
        this.stream = stream;
        this.peerStream = peerStream;
        this.buffer = buffer;
        rawStream = peerStream.handle();
    }

    static void run(Worker worker) {
        Device device = worker.device();
        try (DeviceStream stream = device.newStream();
                DeviceStream peerStream = device.newStream();
                Buffer buffer = device.allocateZeroed(BYTES)) {
            new CallWork(stream, peerStream, buffer).compare(worker.sampler());
        } catch (Throwable e) {
            throw new IllegalStateException(e.getMessage(), e);
        }
    }

    private void compare(Sampler sampler) throws Throwable {
        Native.check(
                (int) Cuda.RETAIN.invokeExact(out.address(), stream.device().ordinal()));
        context = out.get(JAVA_LONG, 0);
        Native.check((int) Cuda.PUSH.invokeExact(context));
        Native.check((int) Cuda.CREATE_EVENT.invokeExact(out.address(), Cuda.NO_TIMING));
        event = out.get(JAVA_LONG, 0);
        Native.check((int) Cuda.POP.invokeExact(out.address()));

        int lookups = callsInOneFill("cuCtxGetCurrent");
        int visits = callsInOneFill("cuCtxPushCurrent");
        int records = callsInOneFill("cuEventRecord");
        int all = callsInOneFill("");
        Worker.verify(
                visits > 0 && visits <= 1 + records && records <= 1 && all == lookups + 2 * visits + 1 + records,
                "the peer cannot repeat Hotbay's " + all + " vendor calls");
        Sampler.note("calls", String.valueOf(all));
        Sampler.Batch bare = calls -> {
            for (int call = 0; call < calls; call++) {
                fillBare((byte) call, lookups, records > 0, visits > 1);
            }
        };
        verifyFills(this::fill, bare);
        Cuda.SET_KNOB.invokeExact(HOLLOW, 1L);
        sampler.add("hotbay", this::fill).add("peer", bare).run();
        Cuda.SET_KNOB.invokeExact(HOLLOW, 0L);
        verifyFills(this::fill, bare);
    }

    private void fill(int calls) {
        for (int call = 0; call < calls; call++) {
            stream.fill(buffer, (byte) call);
        }
        stream.synchronize();
    }

    private void fillBare(byte value, int lookups, boolean record, boolean inOwnVisit) throws Throwable {
        for (int lookup = 0; lookup < lookups; lookup++) {
            Native.check((int) Cuda.CURRENT.invokeExact(out.address()));
        }
        Native.check((int) Cuda.PUSH.invokeExact(context));
        Native.check((int) Cuda.FILL.invokeExact(buffer.address(), value, (long) BYTES, rawStream));
        if (inOwnVisit) {
            Native.check((int) Cuda.POP.invokeExact(out.address()));
            Native.check((int) Cuda.PUSH.invokeExact(context));
        }
        if (record) {
            Native.check((int) Cuda.RECORD.invokeExact(event, rawStream));
        }
        Native.check((int) Cuda.POP.invokeExact(out.address()));
    }

    /** The usual count, since a poll now and then adds to it. The empty name counts all functions. */
    private int callsInOneFill(String function) throws Throwable {
        MemorySegment name = Arena.ofAuto().allocateFrom(function);
        long[] counts = new long[COUNTED_FILLS];
        for (int index = 0; index < counts.length; index++) {
            long before = (long) Cuda.COUNT_CALLS.invokeExact(name, out);
            stream.fill(buffer, (byte) 0);
            counts[index] = (long) Cuda.COUNT_CALLS.invokeExact(name, out) - before;
            stream.synchronize();
        }
        Arrays.sort(counts);
        return (int) counts[counts.length / 2];
    }

    /** A hollow fill leaves nothing to check, so the same code is checked before and after. */
    private void verifyFills(Sampler.Batch... batches) throws Throwable {
        for (Sampler.Batch batch : batches) {
            buffer.fill((byte) 0);
            batch.run(8);
            peerStream.mark().await();
            for (byte each : buffer.toByteArray()) {
                Worker.verify(each == 7, "a filled byte");
            }
        }
    }

    /** Constants, so that the compiler inlines them. */
    private static final class Cuda {
        static final int NO_TIMING = 2;
        static final SymbolLookup LIBRARY = Native.loaded("libcuda.so");
        static final MethodHandle RETAIN = Native.function(LIBRARY, "cuDevicePrimaryCtxRetain", JAVA_LONG, JAVA_INT);
        static final MethodHandle CURRENT = Native.function(LIBRARY, "cuCtxGetCurrent", JAVA_LONG);
        static final MethodHandle PUSH = Native.function(LIBRARY, "cuCtxPushCurrent_v2", JAVA_LONG);
        static final MethodHandle POP = Native.function(LIBRARY, "cuCtxPopCurrent_v2", JAVA_LONG);
        static final MethodHandle CREATE_EVENT = Native.function(LIBRARY, "cuEventCreate", JAVA_LONG, JAVA_INT);
        static final MethodHandle RECORD = Native.function(LIBRARY, "cuEventRecord", JAVA_LONG, JAVA_LONG);
        static final MethodHandle FILL =
                Native.function(LIBRARY, "cuMemsetD8Async", JAVA_LONG, JAVA_BYTE, JAVA_LONG, JAVA_LONG);
        static final MethodHandle SET_KNOB = Linker.nativeLinker()
                .downcallHandle(LIBRARY.findOrThrow("emu_set"), FunctionDescriptor.ofVoid(JAVA_INT, JAVA_LONG));
        static final MethodHandle COUNT_CALLS = Linker.nativeLinker()
                .downcallHandle(LIBRARY.findOrThrow("emu_calls"), FunctionDescriptor.of(JAVA_LONG, ADDRESS, ADDRESS));
    }
}
