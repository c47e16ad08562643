package dev.hotbay.internal.cli;

import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.internal.container.Container;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** The run from which the JVM records its ahead-of-time cache. */
public final class AotWarmUp {
    private static final String HEADER = "{\"t\":{\"dtype\":\"F32\",\"shape\":[1],\"data_offsets\":[0,4]}}";

    private AotWarmUp() {}

    public static void main(String[] arguments) throws IOException {
        ByteBuffer bytes =
                ByteBuffer.allocate(Long.BYTES + HEADER.length() + Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        bytes.putLong(HEADER.length()).put(HEADER.getBytes(StandardCharsets.US_ASCII));
        Path file = Files.write(Files.createTempFile("hotbay-warm-up", ".safetensors"), bytes.array());
        int status = Main.run("devices")
                | Main.run("load", file.toString(), "--sha256", "--json", "--set", "device.preferred=host:0");
        shareAndAttach(file);
        Files.delete(file);
        System.exit(status);
    }

    /** No command does both and then ends. */
    private static void shareAndAttach(Path file) {
        String name = "warm-up-" + ProcessHandle.current().pid();
        try (Container container = Container.builder().start()) {
            Checkpoints checkpoints = container.service(Checkpoints.class);
            Device host = container.service(Devices.class).get("host:0");
            try (Weights weights = checkpoints.load(file, host, LoadPlan.all().shareable());
                    var _ = weights.share(name)) {
                checkpoints.attach(name, host).close();
            }
        } catch (HotbayException _) {
            // Where this machine cannot share, the cache lacks those few classes.
        }
    }
}
