package dev.hotbay.demo.internal;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Kernel;
import dev.hotbay.device.KernelModule;
import dev.hotbay.device.LaunchShape;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.Optional;

/** The kernels of {@code scale.cl}, on one device. */
final class Scaling implements AutoCloseable {
    private static final int THREADS_PER_BLOCK = 256;

    private final KernelModule module;
    private final DeviceStream stream;

    private Scaling(KernelModule module) {
        this.module = module;
        stream = module.device().newStream();
    }

    /** Gives nothing where the device cannot compile kernels. */
    static Optional<Scaling> compile(Device device, Report report) throws IOException {
        if (device.isHost()) {
            return Optional.empty();
        }
        try (InputStream source = Objects.requireNonNull(Scaling.class.getResourceAsStream("scale.cl"))) {
            long start = System.nanoTime();
            KernelModule module = device.compile(new String(source.readAllBytes(), StandardCharsets.UTF_8));
            report.step(
                    "Compiled kernels for %s in %.0f ms, which scale each rank's tensors there before they are summed.",
                    device.id(), Report.millisSince(start));
            return Optional.of(new Scaling(module));
        } catch (UnavailableException absent) {
            report.step("Each rank scales its tensors on the host. %s", String.valueOf(absent.getMessage()));
            return Optional.empty();
        }
    }

    void scale(Buffer values, FloatType type, float factor) {
        long count = values.byteSize() / type.dataType().byteSize(1);
        if (count > 0) {
            Kernel kernel = module.kernel("scale_" + type);
            LaunchShape shape = LaunchShape.covering(count, Math.min(THREADS_PER_BLOCK, kernel.maxThreadsPerBlock()));
            stream.launchUnchecked(kernel, shape, values, count, factor).await();
        }
    }

    @Override
    public void close() {
        stream.close();
        module.close();
    }
}
