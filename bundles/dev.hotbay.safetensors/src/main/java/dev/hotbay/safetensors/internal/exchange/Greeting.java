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
    private static final int MOST_DIGITS = 16;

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
        if (!lines[0].startsWith(MAGIC) || !isNumber(lines[0].substring(MAGIC.length()), 9)) {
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
        String device = value(values, "device");
        int colon = device.lastIndexOf(':');
        if (colon < 1 || !isNumber(device.substring(colon + 1), MOST_DIGITS)) {
            throw invalid("device");
        }
        var greeting = new Greeting(
                uuid(values, "memory"),
                number(values, "bytes", 0),
                number(values, "mapped-bytes", 1),
                device,
                value(values, "device-uuid"));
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

    private static String value(Map<String, String> values, String key) throws Nonsense {
        String value = values.getOrDefault(key, "");
        if (value.isEmpty()) {
            throw invalid(key);
        }
        return value;
    }

    private static long number(Map<String, String> values, String key, long least) throws Nonsense {
        String value = value(values, key);
        if (!isNumber(value, MOST_DIGITS) || Long.parseLong(value) < least) {
            throw invalid(key);
        }
        return Long.parseLong(value);
    }

    private static UUID uuid(Map<String, String> values, String key) throws Nonsense {
        String value = value(values, key);
        try {
            UUID id = UUID.fromString(value);
            if (id.toString().equalsIgnoreCase(value)) {
                return id;
            }
        } catch (IllegalArgumentException _) {
            // It is refused below, as is an id that was cut short.
        }
        throw invalid(key);
    }

    private static boolean isNumber(String text, int mostDigits) {
        for (int at = 0; at < text.length(); at++) {
            if (text.charAt(at) < '0' || text.charAt(at) > '9') {
                return false;
            }
        }
        return !text.isEmpty() && text.length() <= mostDigits;
    }

    private static Nonsense invalid(String key) {
        return new Nonsense("sent a greeting without a valid line \"" + key + "\"");
    }
}
