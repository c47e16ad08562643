package dev.hotbay.device.internal.kernel;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Kernel;
import dev.hotbay.device.KernelModule;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.internal.memory.MemoryOwner;
import dev.hotbay.device.internal.scope.ResourceRecord;
import dev.hotbay.device.spi.Kernels;
import dev.hotbay.device.spi.Owned;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** A module as its scope sees it. Dropping it and all its kernels closes it. */
public final class ModuleHandle implements KernelModule {
    private final MemoryOwner owner;
    private final LoadedModule module;
    private final ResourceRecord record;

    private ModuleHandle(MemoryOwner owner, LoadedModule module) {
        this.owner = owner;
        this.module = module;
        record = owner.scope().track(this, "module", module.context(), 0, module);
    }

    public static KernelModule compile(MemoryOwner owner, VendorContext context, String source, List<String> options) {
        if (source.indexOf('\0') >= 0 || options.stream().anyMatch(option -> option.indexOf('\0') >= 0)) {
            throw new IllegalArgumentException("Cannot compile source or options that hold a zero character."
                    + " A compiled image goes to loadModule.");
        }
        return open(
                owner,
                context,
                (revision, device) -> revision.ability(Kernels.class).compile(device, source, options));
    }

    public static KernelModule load(MemoryOwner owner, VendorContext context, byte[] image) {
        byte[] unchanging = image.clone(); // The driver checks it before the vendor reads it.
        return open(
                owner,
                context,
                (revision, device) -> revision.ability(Kernels.class).loadModule(device, unchanging));
    }

    @Override
    public Device device() {
        return owner.asDevice();
    }

    @Override
    public Kernel kernel(String name) {
        return new KernelHandle(this, module.find(Objects.requireNonNull(name, "name")));
    }

    @Override
    public void close() {
        record.close();
    }

    @Override
    public String toString() {
        return "module on " + module.context().id();
    }

    LoadedModule loaded() {
        return module;
    }

    private static KernelModule open(MemoryOwner owner, VendorContext context, VendorContext.Query<Owned> load) {
        owner.scope().checkOpen();
        context.checkReady();
        if (context.link().find(Kernels.class) == null) {
            throw absent(context);
        }
        // Loading compiles too, where the image is PTX. The caller's stack may be too small for either.
        Owned module = context.threads().compilers().handOff(() -> context.create(0, load));
        return new ModuleHandle(owner, new LoadedModule(context, module));
    }

    private static UnavailableException absent(VendorContext context) {
        String reasons = context.call((revision, _) -> revision.driver().limitations()).stream()
                .filter(limitation -> limitation.contains("kernels"))
                .map(limitation -> " " + limitation)
                .collect(Collectors.joining());
        return new UnavailableException("The " + context.link().kind() + " driver offers no kernels." + reasons
                + " Queue work on " + context.id() + " with DeviceStream.enqueueForeign instead.");
    }
}
