package com.example.emulated;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.Hotbay;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.KernelModule;
import dev.hotbay.device.LaunchShape;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.testing.EmulatedStack;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A plain program on emulated accelerators. */
class JUnitTest {
    @ParameterizedTest
    @CsvSource({"CUDA, cuda:0, nccl", "ROCM, rocm:0, rccl", "ASCEND, ascend:0, hccl"})
    void weightsLoadOnEachVendorsStack(EmulatedStack stack, String id, String transport, @TempDir Path folder) {
        try (Hotbay hotbay = Hotbay.start(stack.settings())) {
            Device gpu = hotbay.service(Devices.class).get(id);
            Checkpoints checkpoints = hotbay.service(Checkpoints.class);
            Path file = folder.resolve("model.safetensors");
            try (Tensor bias = gpu.allocate(DataType.FLOAT32, 3)) {
                bias.write(new float[] {1, 2, 3});
                checkpoints.save(file, Map.of("bias", bias), Map.of());
            }

            try (Communicator world = hotbay.service(Collectives.class).world(gpu);
                    Weights weights = checkpoints.loadShared(file, world);
                    Tensor bias = weights.tensor("bias")) {
                assertThat(bias.toFloatArray()).containsExactly(1, 2, 3);
                assertThat(world.route().transport()).isEqualTo(transport);
            }
        }
    }

    /** The emulator compiles a kernel for the CPU, with the machine's {@code c++}. */
    @Test
    void aKernelRuns() {
        String source = "extern \"C\" __global__ void twice(float *values) { values[threadIdx.x] *= 2; }";
        try (Hotbay hotbay = Hotbay.start(EmulatedStack.CUDA.settings())) {
            Device gpu = hotbay.service(Devices.class).get("cuda:0");
            try (KernelModule module = gpu.compile(source);
                    DeviceStream stream = gpu.newStream();
                    Buffer values = gpu.upload(MemorySegment.ofArray(new float[] {1, 2, 3}))) {
                stream.launchUnchecked(module.kernel("twice"), LaunchShape.of(1, 3), values)
                        .await();
                assertThat(values.toFloatArray()).containsExactly(2, 4, 6);
            }
        }
    }
}
