package dev.hotbay.emulators;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;

/**
 * PoCL, as {@code cnf/setup/opencl.sh} installs it. It is no emulator, but a real OpenCL runtime on the CPU.
 *
 * {@snippet :
 * assumeTrue(Pocl.isExpected());
 * try (Rig rig = Rig.of(new OpenClDriver(Pocl.driverSettings()))) {
 *     Device device = rig.device("opencl:0");
 * }
 * }
 */
public final class Pocl {
    /** The variable and the value that give a process two devices. */
    public static final Map.Entry<String, String> TWO_DEVICES = Map.entry("POCL_DEVICES", "cpu cpu");

    private static boolean prepared;

    private Pocl() {}

    /** Whether tests should run on it: where it is installed, and in CI, where its absence must fail them. */
    public static boolean isExpected() {
        return Files.exists(library()) || Boolean.parseBoolean(System.getenv("CI"));
    }

    /** The loader that finds it. */
    public static Path library() {
        return variable("HOTBAY_CACHE")
                .or(() -> variable("XDG_CACHE_HOME").map(cache -> cache.resolve("hotbay")))
                .orElseGet(() -> variable("HOME").orElseThrow().resolve(".cache/hotbay"))
                .resolve("opencl/lib/libOpenCL.so.1");
    }

    /** The settings of {@code hotbay.driver.opencl} under which this process has two devices. */
    public static synchronized Map<String, String> driverSettings() {
        if (!prepared) {
            setVariable(TWO_DEVICES.getKey(), TWO_DEVICES.getValue());
            prepared = true;
        }
        return Map.of("library", library().toString());
    }

    private static Optional<Path> variable(String name) {
        return Optional.ofNullable(System.getenv(name))
                .filter(value -> !value.isEmpty())
                .map(Path::of);
    }

    @SuppressWarnings("restricted")
    private static void setVariable(String name, String value) {
        Linker linker = Linker.nativeLinker();
        MethodHandle setenv = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("setenv"), FunctionDescriptor.ofVoid(ADDRESS, ADDRESS, JAVA_INT));
        try (Arena arena = Arena.ofConfined()) {
            setenv.invokeExact(arena.allocateFrom(name), arena.allocateFrom(value), 1);
        } catch (Throwable e) {
            throw new IllegalStateException("Could not set " + name, e);
        }
    }
}
