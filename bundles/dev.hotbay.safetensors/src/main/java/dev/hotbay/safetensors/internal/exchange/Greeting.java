package dev.hotbay.safetensors.internal.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.hotbay.device.Device;
import dev.hotbay.device.SharedMemory.Handle;
import dev.hotbay.shared.text.Text;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/**
 * All that a holder says: a line with the version, and lines of a key and a value. A reader skips keys that it does not
 * know.
 *
 * @param device the holder's id for the device, which another process may number differently
 * @param deviceUuid what tells that device from the others of its kind
 */
record Greeting(UUID memory, long bytes, long mappedBytes, String device, String deviceUuid) {
    static final int MOST_BYTES = 4096;

    private static final String MAGIC = "hotbay-share ";
    private static final String VERSION = "1";

    /** What is wrong with a peer's answer, as the rest of a sentence about that peer. */
    static final class Nonsense extends Exception {
        private static final long serialVersionUID = 1L;

        Nonsense(String fault) {
            super(fault);
        }
    }

    static Greeting of(Handle handle, Device device) {
        return new Greeting(handle.id(), handle.bytes(), handle.mappedBytes(), device.id(), uuidOf(device));
    }

    static Greeting parse(byte[] message) throws Nonsense {
        String text = new String(message, UTF_8);
        String[] lines = text.split("\n", -1);
        if (!lines[0].matches(MAGIC + "\\d{1,9}")) {
            throw new Nonsense("does not speak Hotbay's exchange: it sent \"" + Text.printable(text, 40) + "\"");
        }
        if (!lines[0].equals(MAGIC + VERSION)) {
            throw new Nonsense("speaks version " + lines[0].substring(MAGIC.length())
                    + " of the exchange, and this release of Hotbay speaks version " + VERSION);
        }
        Map<String, String> values = new HashMap<>();
        // What follows the last line break is empty, or was cut short.
        for (int index = 1; index < lines.length - 1; index++) {
            String[] pair = lines[index].split(" ", 2);
            values.put(pair[0], pair.length > 1 ? pair[1] : "");
        }
        var greeting = new Greeting(
                UUID.fromString(value(values, "memory", "\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")),
                Long.parseLong(value(values, "bytes", "\\d{1,16}")),
                Long.parseLong(value(values, "mapped-bytes", "[1-9]\\d{0,15}")),
                value(values, "device", ".+:\\d+"),
                value(values, "device-uuid", ".+"));
        if (message.length > MOST_BYTES || greeting.bytes > greeting.mappedBytes) {
            throw new Nonsense("sent a greeting whose lengths make no sense");
        }
        return greeting;
    }

    byte[] encode() {
        return String.join(
                        "\n",
                        MAGIC + VERSION,
                        "memory " + memory,
                        "bytes " + bytes,
                        "mapped-bytes " + mappedBytes,
                        "device " + device,
                        "device-uuid " + deviceUuid,
                        "")
                .getBytes(UTF_8);
    }

    boolean isOn(Device other) {
        return device.startsWith(other.kind() + ":") && deviceUuid.equals(uuidOf(other));
    }

    private static String uuidOf(Device device) {
        return Text.printable(device.properties().getOrDefault("uuid", device.id()));
    }

    private static String value(Map<String, String> values, String key, String form) throws Nonsense {
        String value = values.get(key);
        if (value == null || !value.matches(form)) {
            throw new Nonsense("sent a greeting without a valid line \"" + key + "\"");
        }
        return value;
    }
}
