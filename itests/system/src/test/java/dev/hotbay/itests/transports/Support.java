package dev.hotbay.itests.transports;

import static org.assertj.core.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.Hotbay;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.itests.Command;
import dev.hotbay.itests.Retry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What the tests of the transports have in common. */
final class Support {
    private Support() {}

    /** Skips the test where a tool is missing, or under CI fails it. */
    static void require(boolean present, String remedy) {
        if (!present && "true".equals(System.getenv("CI"))) {
            fail(remedy);
        }
        skipUnless(present, remedy);
    }

    static void skipUnless(boolean possible, String reason) {
        if (!possible) {
            System.err.println("SKIPPED: " + reason);
        }
        assumeTrue(possible, reason);
    }

    static Map<String, String> emulating(Emulator... emulators) {
        Map<String, String> settings = new HashMap<>();
        for (Emulator emulator : emulators) {
            require(
                    emulator.isAvailable(),
                    "The " + emulator.kind() + " emulator is not built. Run cnf/setup/headers.sh.");
            settings.putAll(emulator.settings());
        }
        return settings;
    }

    static String transportOf(Emulator emulator) {
        return switch (emulator) {
            case CUDA -> "nccl";
            case ROCM -> "rccl";
            case ASCEND -> "hccl";
        };
    }

    /** The symbol of a collective, such as "AllReduce". */
    static String symbolOf(Emulator emulator, String operation) {
        return (emulator == Emulator.ASCEND ? "Hccl" : "nccl") + operation;
    }

    /** The words that run a class of these tests in a JVM of its own. */
    static List<Object> java(Class<?> main, Object... arguments) {
        List<Object> words = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin/java"),
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dhotbay.root=" + Command.ROOT,
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        words.addAll(List.of(arguments));
        return words;
    }

    static Command command(List<?> start, List<?> rest) {
        Object[] arguments =
                Stream.concat(start.stream().skip(1), rest.stream()).toArray();
        return Command.of(start.getFirst(), arguments);
    }

    static boolean mayCreateNamespaces() {
        return Command.of(
                                "sh",
                                "-c",
                                "unshare --net --mount --uts sh -c 'ip link add type veth && mount -t sysfs sysfs /sys'")
                        .run()
                        .status()
                == 0;
    }

    static Status status(Hotbay hotbay, String kind) throws Exception {
        for (var source : hotbay.context().getServiceReferences(StatusSource.class, null)) {
            for (Status status : hotbay.context().getService(source).status()) {
                if (status.kind().equals(kind)) {
                    return status;
                }
            }
        }
        throw new AssertionError("Nothing reports on " + kind);
    }

    static Path resource(String name) {
        return Command.ROOT
                .resolve("itests/system/src/test/resources/transports")
                .resolve(name);
    }

    static Tensor ints(Device device, int... values) {
        Tensor tensor = device.allocate(DataType.INT32, values.length);
        tensor.write(values);
        return tensor;
    }

    /** Retries the assertions until they hold, for what happens on another thread. */
    static void eventually(Runnable assertions) {
        Retry.within(Duration.ofSeconds(30), assertions);
    }
}
