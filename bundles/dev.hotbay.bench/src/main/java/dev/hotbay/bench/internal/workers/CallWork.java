package dev.hotbay.bench.internal.workers;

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

/** A queued fill on the CUDA emulator, set to do nothing, beside the one vendor call that does the work. */
final class CallWork {
    private static final int BYTES = 256;

    /** The emulator's knob that makes fills and events do nothing. */
    private static final int HOLLOW = 4;

    private final DeviceStream stream;

    /** A stream of the peer's own, as Hotbay must watch one whose handle is out for other libraries' captures. */
    private final DeviceStream peerStream;

    private final Buffer buffer;
    private final long rawStream;
    private final MemorySegment out = Arena.ofAuto().allocate(JAVA_LONG, 8);

    private CallWork(DeviceStream stream, DeviceStream peerStream, Buffer buffer) {
        this.stream = stream;
        this.peerStream = peerStream;
        this.buffer = buffer;
        rawStream = peerStream.handle();
    }

    static void run(Worker worker) throws Throwable {
        Device device = worker.device();
        try (DeviceStream stream = device.newStream();
                DeviceStream peerStream = device.newStream();
                Buffer buffer = device.allocateZeroed(BYTES)) {
            new CallWork(stream, peerStream, buffer).compare(worker.sampler());
        }
    }

    private void compare(Sampler sampler) throws Throwable {
        Native.check(
                (int) Cuda.RETAIN.invokeExact(out.address(), stream.device().ordinal()));
        long context = out.get(JAVA_LONG, 0);
        long address = buffer.address();
        Sampler.Batch bare = calls -> {
            Native.check((int) Cuda.PUSH.invokeExact(context));
            for (int call = 0; call < calls; call++) {
                Native.check((int) Cuda.FILL.invokeExact(address, (byte) call, (long) BYTES, rawStream));
            }
            Native.check((int) Cuda.POP.invokeExact(out.address()));
        };
        // What a library must do that leaves the caller's thread as it found it.
        Sampler.Batch guarded = calls -> {
            for (int call = 0; call < calls; call++) {
                Native.check((int) Cuda.CURRENT.invokeExact(out.address()));
                Native.check((int) Cuda.PUSH.invokeExact(context));
                Native.check((int) Cuda.FILL.invokeExact(address, (byte) call, (long) BYTES, rawStream));
                Native.check((int) Cuda.POP.invokeExact(out.address()));
            }
        };
        verifyFills(this::fill, bare, guarded);
        Cuda.SET_KNOB.invokeExact(HOLLOW, 1L);
        sampler.add("hotbay", this::fill)
                .add("peer", bare)
                .add("guarded", guarded)
                .run();
        Cuda.SET_KNOB.invokeExact(HOLLOW, 0L);
        verifyFills(this::fill, bare, guarded);
    }

    private void fill(int calls) {
        for (int call = 0; call < calls; call++) {
            stream.fill(buffer, (byte) call);
        }
        stream.synchronize();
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
        static final SymbolLookup LIBRARY = Native.loaded("libcuda.so");
        static final MethodHandle RETAIN = Native.function(LIBRARY, "cuDevicePrimaryCtxRetain", JAVA_LONG, JAVA_INT);
        static final MethodHandle CURRENT = Native.function(LIBRARY, "cuCtxGetCurrent", JAVA_LONG);
        static final MethodHandle PUSH = Native.function(LIBRARY, "cuCtxPushCurrent_v2", JAVA_LONG);
        static final MethodHandle POP = Native.function(LIBRARY, "cuCtxPopCurrent_v2", JAVA_LONG);
        static final MethodHandle FILL =
                Native.function(LIBRARY, "cuMemsetD8Async", JAVA_LONG, JAVA_BYTE, JAVA_LONG, JAVA_LONG);
        static final MethodHandle SET_KNOB = Linker.nativeLinker()
                .downcallHandle(LIBRARY.findOrThrow("emu_set"), FunctionDescriptor.ofVoid(JAVA_INT, JAVA_LONG));
    }
}
