package dev.hotbay.internal.cli;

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
        Files.delete(file);
        System.exit(status);
    }
}
