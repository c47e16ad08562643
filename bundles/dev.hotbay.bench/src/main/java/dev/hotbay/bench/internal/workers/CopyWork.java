package dev.hotbay.bench.internal.workers;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.bench.internal.support.Native;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.SplittableRandom;

/** A copy on a host stream, and {@code memcpy} between the same two buffers. */
final class CopyWork {
    private static final MethodHandle MEMCPY =
            Native.libc("memcpy", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));

    private CopyWork() {}

    static void run(Worker worker) {
        Device device = worker.device();
        long bytes = worker.arguments.number("bytes");
        try (DeviceStream stream = device.newStream();
                Buffer source = device.upload(noise(bytes));
                Buffer target = device.allocateZeroed(bytes)) {
            Runnable check = () -> {
                Worker.verify(source.segment().mismatch(target.segment()) < 0, "the copied bytes");
                target.segment().fill((byte) 0);
            };
            Sampler.Batch hotbay = calls -> {
                for (int call = 0; call < calls; call++) {
                    stream.copy(source, target).await();
                }
            };
            Sampler.Batch memcpy = calls -> {
                for (int call = 0; call < calls; call++) {
                    long _ = (long) MEMCPY.invokeExact(target.address(), source.address(), bytes);
                }
            };
            worker.sampler()
                    .add("hotbay", hotbay, check)
                    .add("peer", memcpy, check)
                    .run();
        }
    }

    static MemorySegment noise(long bytes) {
        return MemorySegment.ofArray(
                new SplittableRandom(1).longs(bytes / Long.BYTES).toArray());
    }
}
