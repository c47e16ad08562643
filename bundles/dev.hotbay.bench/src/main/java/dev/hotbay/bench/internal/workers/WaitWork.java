package dev.hotbay.bench.internal.workers;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import java.util.Arrays;

/** One small copy on OpenCL and the wait for its end, beside {@code clFinish}. */
final class WaitWork {
    private static final long BYTES = 4096;

    private WaitWork() {}

    static void run(Worker worker) throws Throwable {
        try {
            compare(worker.device(), worker.sampler());
        } catch (UnavailableException e) {
            Sampler.note("absent", String.valueOf(e.getMessage()));
        }
    }

    private static void compare(Device device, Sampler sampler) throws Throwable {
        try (DeviceStream stream = device.newStream();
                DeviceStream other = device.newStream();
                Buffer source = device.upload(CopyWork.noise(BYTES));
                Buffer target = device.allocateZeroed(BYTES)) {
            BareOpenCl bare = new BareOpenCl(other);
            long from = source.address();
            long to = target.address();
            Runnable check = () -> {
                Worker.verify(Arrays.equals(source.toByteArray(), target.toByteArray()), "the copied bytes");
                target.fill((byte) 0);
            };
            Sampler.Batch await = calls -> {
                for (int call = 0; call < calls; call++) {
                    stream.copy(source, target).await();
                }
            };
            Sampler.Batch stage = calls -> {
                for (int call = 0; call < calls; call++) {
                    stream.copy(source, target).stage().toCompletableFuture().join();
                }
            };
            Sampler.Batch finish = calls -> {
                for (int call = 0; call < calls; call++) {
                    bare.copy(to, from, BYTES);
                    bare.finish();
                }
            };
            sampler.add("await", await, check)
                    .add("stage", stage, check)
                    .add("peer", finish, check)
                    .run();
        }
    }
}
