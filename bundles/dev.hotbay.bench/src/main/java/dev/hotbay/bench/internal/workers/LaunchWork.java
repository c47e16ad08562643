package dev.hotbay.bench.internal.workers;

import dev.hotbay.bench.internal.support.Resources;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Kernel;
import dev.hotbay.device.KernelModule;
import dev.hotbay.device.LaunchShape;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** A run of launches of a kernel that does next to nothing, until the device has done them. */
final class LaunchWork {
    private static final int THREADS = 256;
    private static final String CUDA = "extern \"C\" __global__ void count(int *counts) { counts[threadIdx.x]++; }";
    private static final String OPENCL = "__kernel void count(__global int *counts) { counts[get_global_id(0)]++; }";

    private int launched;

    private LaunchWork() {}

    static void run(Worker worker) throws Throwable {
        try (KernelModule module = load(worker.device());
                DeviceStream stream = worker.device().newStream();
                Tensor counts = worker.device().allocate(DataType.INT32, THREADS)) {
            new LaunchWork().time(worker, stream, module.kernel("count"), counts);
        } catch (UnavailableException e) {
            Sampler.note("absent", String.valueOf(e.getMessage()));
        }
    }

    private static KernelModule load(Device device) throws IOException {
        try {
            return device.compile(device.kind().equals("opencl") ? OPENCL : CUDA);
        } catch (UnavailableException noCompiler) {
            if (!device.kind().equals("cuda")) {
                throw noCompiler;
            }
            return device.loadModule(
                    Resources.text(LaunchWork.class, "count.ptx").getBytes(StandardCharsets.US_ASCII));
        }
    }

    private void time(Worker worker, DeviceStream stream, Kernel kernel, Tensor counts) throws Throwable {
        int launches = Math.toIntExact(worker.arguments.number("launches"));
        LaunchShape shape = LaunchShape.of(1, THREADS);
        // A device that cannot run the kernel says so here, and is no failure of the benchmark.
        stream.launchUnchecked(kernel, shape, counts).await();
        counts.write(new int[THREADS]);
        Sampler.Batch batch = calls -> {
            for (int call = 0; call < calls; call++) {
                for (int launch = 0; launch < launches; launch++) {
                    stream.launchUnchecked(kernel, shape, counts);
                    launched++;
                }
                stream.synchronize();
            }
        };
        Runnable check =
                () -> Worker.verify(Arrays.stream(counts.toIntArray()).allMatch(count -> count == launched), "a count");
        Sampler sampler = worker.sampler().add("hotbay", batch, check);
        if (worker.arguments.flag("bare")) {
            sampler.add("peer", bare(counts, launches), check);
        }
        sampler.run();
    }

    private Sampler.Batch bare(Tensor counts, int launches) throws Throwable {
        try (DeviceStream other = counts.device().newStream()) {
            BareOpenCl bare = new BareOpenCl(other);
            Sampler.Batch launcher = bare.launcher(OPENCL, "count", THREADS, counts.address());
            return calls -> {
                for (int call = 0; call < calls; call++) {
                    launcher.run(launches);
                    launched += launches;
                    bare.finish();
                }
            };
        }
    }
}
