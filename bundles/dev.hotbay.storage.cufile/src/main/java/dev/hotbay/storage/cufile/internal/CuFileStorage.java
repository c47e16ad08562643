package dev.hotbay.storage.cufile.internal;

import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.gds.GdsAbi;
import dev.hotbay.shared.gds.GdsStorage;
import dev.hotbay.shared.library.CodeNames;
import dev.hotbay.shared.settings.Settings;
import dev.hotbay.storage.spi.DirectStorage;
import java.lang.foreign.MemoryLayout.PathElement;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.Designate;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/** Offers GPUDirect Storage for NVIDIA GPUs. */
@Component(service = DirectStorage.class, configurationPid = "hotbay.storage.cufile")
@Designate(ocd = CuFileStorage.Config.class)
public final class CuFileStorage extends GdsStorage {
    /** The settings. */
    @ObjectClassDefinition(name = "Hotbay cuFile storage")
    public @interface Config {
        /** {@return where the library is} */
        @AttributeDefinition(description = "Path of libcufile.so.0, or of its folder, if it is not on the search path")
        String library() default "";

        /** {@return whether to stay away from a library that would hang} */
        @AttributeDefinition(
                description =
                        "Refuse cuFile where /proc/modules is missing, as its driver never finishes opening there")
        boolean check__kernel__modules() default true;
    }

    private static final GdsAbi ABI = new GdsAbi(
            CuFile.DRIVER_OPEN,
            CuFile.DRIVER_CLOSE,
            CuFile.HANDLE_REGISTER,
            CuFile.HANDLE_DEREGISTER,
            CuFile.BUF_REGISTER,
            CuFile.BUF_DEREGISTER,
            CuFile.STREAM_REGISTER,
            CuFile.STREAM_DEREGISTER,
            CuFile.READ,
            CuFile.WRITE,
            CuFile.READ_ASYNC,
            CuFile.WRITE_ASYNC,
            CuFile.DESCRIPTOR,
            CuFile.CU_FILE_HANDLE_TYPE_OPAQUE_FD,
            CuFile.CU_FILE_STREAM_FIXED_BUF_OFFSET
                    | CuFile.CU_FILE_STREAM_FIXED_FILE_OFFSET
                    | CuFile.CU_FILE_STREAM_FIXED_FILE_SIZE,
            /* negatesErrno= */ true);
    private static final Path KERNEL_MODULES = Path.of("/proc/modules");

    private volatile boolean checkKernelModules = true;

    /** Loads nothing yet. */
    @Activate
    public CuFileStorage(Map<String, ?> properties) {
        super("cuFile", "cuda", ABI, "libcufile.so.0", "libcufile.so", "/usr/local/cuda/lib64/libcufile.so.0");
        modified(properties);
    }

    @Modified
    void modified(Map<String, ?> properties) {
        Settings.apply(Config.class, properties, settings -> {
            boolean check = settings.flag("check_kernel_modules");
            configure(settings);
            checkKernelModules = check;
        });
    }

    @Override
    public boolean mayFallBack(boolean async) {
        return properties()
                .map(driver -> (driver.controlFlags() & ~(1 << CuFile.CU_FILE_USE_POLL_MODE)) != 0)
                .orElse(true);
    }

    /**
     * Without nvidia-fs the driver still opens, shows no kind of storage as supported, and reads through the host 1 MiB
     * at a time, in series. Staging from several threads is faster. PCI peer-to-peer DMA needs no nvidia-fs.
     */
    @Override
    public Optional<String> whyNoDirectPath() {
        Optional<DriverProperties> driver = properties();
        if (driver.isEmpty()) {
            return Optional.of("cuFileDriverGetProperties failed, so cuFile shows no direct path. See cufile.log.");
        }
        return driver.filter(found ->
                        found.statusFlags() == 0 && (found.featureFlags() & (1 << CuFile.CU_FILE_P2P_SUPPORTED)) == 0)
                .map(
                        _ ->
                                "cuFile has a direct path to no kind of storage here. Load nvidia-fs, and check with gdscheck -p.");
    }

    @Override
    protected Optional<String> whyUnfitMachine() {
        if (checkKernelModules && !Files.exists(KERNEL_MODULES)) {
            return Optional.of("cuFile cannot be used without " + KERNEL_MODULES
                    + ", as cuFileDriverOpen never returns then. Use a kernel with loadable modules, and nvidia-fs.");
        }
        return Optional.empty();
    }

    @Override
    protected String nameOf(NativeLibrary library, int code) {
        return CodeNames.of(CuFileError.class, code);
    }

    private Optional<DriverProperties> properties() {
        try (Scratch struct = Scratch.take(CuFile.DRIVER_PROPERTIES.byteSize())) {
            return opened().find(CuFile.DRIVER_GET_PROPERTIES)
                    .filter(get -> (int) get.call(struct.address()) == 0)
                    .map(_ -> new DriverProperties(
                            member(struct, "nvfs", "dstatusflags"),
                            member(struct, "nvfs", "dcontrolflags"),
                            member(struct, "fflags")));
        }
    }

    private static int member(Scratch struct, String... path) {
        return struct.getInt(CuFile.DRIVER_PROPERTIES.byteOffset(
                Arrays.stream(path).map(PathElement::groupElement).toArray(PathElement[]::new)));
    }

    private record DriverProperties(int statusFlags, int controlFlags, int featureFlags) {}
}
