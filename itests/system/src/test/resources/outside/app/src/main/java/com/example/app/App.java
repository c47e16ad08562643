package com.example.app;

import dev.hotbay.Hotbay;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import java.nio.file.Path;
import java.util.Map;

/** Loads a model onto the first accelerator, which is the toy where there is no other. */
public final class App {
    public static void main(String[] arguments) {
        try (Hotbay hotbay = Hotbay.start(Map.of("pinned.max_bytes", "2GiB"))) {
            Device device = hotbay.service(Devices.class).preferred();
            try (Weights weights = hotbay.service(Checkpoints.class).load(Path.of("model.safetensors"), device)) {
                System.out.println(weights.byteSize() + " bytes on " + device.id());
            }
        }
    }
}
