package dev.hotbay.itests.packaging;

import dev.hotbay.Hotbay;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.Health;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;

/** A program that embeds Hotbay. It writes and reads a checkpoint, whose header is JSON. */
public final class Program {
    static final String OUTPUT = "[1, 2, 3] OK";

    private Program() {}

    public static void main(String[] arguments) {
        try (Hotbay hotbay = Hotbay.start()) {
            work(hotbay);
        }
    }

    static void work(Hotbay hotbay) {
        Device host = hotbay.service(Devices.class).get("host:0");
        Checkpoints checkpoints = hotbay.service(Checkpoints.class);
        Path file = Path.of("saved.safetensors");
        try (Tensor tensor = host.allocate(DataType.INT32, 3)) {
            tensor.write(new int[] {1, 2, 3});
            checkpoints.save(file, Map.of("x", tensor), Map.of());
        }
        try (Weights weights = checkpoints.load(file, host);
                Tensor tensor = weights.tensor("x")) {
            System.out.println(Arrays.toString(tensor.toIntArray()) + " "
                    + hotbay.service(Health.class).check().level());
        }
    }
}
