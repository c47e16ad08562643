package dev.hotbay.device.internal.kernel;

import dev.hotbay.core.Leasable;
import dev.hotbay.core.Lease;
import dev.hotbay.device.internal.driver.VendorContext;
import dev.hotbay.device.spi.Kernels;
import dev.hotbay.device.spi.Kernels.Description;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.shared.text.Text;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;

/** The vendor's module and the kernels found in it. Its owner, each queued launch and each graph have a lease on it. */
final class LoadedModule implements Leasable, AutoCloseable {
    /** One of the vendor's kernels. */
    record Entry(String name, Owned kernel, Description description) {}

    private final VendorContext context;
    private final Owned module;
    private final Map<String, Entry> entries = new ConcurrentHashMap<>();
    private final ReentrantLock lookUps = new ReentrantLock();
    private final Lease owner;

    LoadedModule(VendorContext context, Owned module) {
        this.context = context;
        this.module = module;
        // Like a free of memory, unloading may wait for the whole device.
        owner = Lease.of(() -> context.reaper().free(this::unload));
    }

    VendorContext context() {
        return context;
    }

    Entry find(String name) {
        try (Lease _ = lease()) {
            Entry entry = entries.get(name);
            return entry != null ? entry : findOnce(name);
        }
    }

    @Override
    public Lease lease() {
        try {
            return owner.share();
        } catch (IllegalStateException closed) {
            throw new IllegalStateException(
                    "This module on " + context.id() + " is closed. Keep it open while its kernels are launched.",
                    closed);
        }
    }

    @Override
    public void close() {
        owner.close();
    }

    private Entry findOnce(String name) {
        context.checkReady();
        lookUps.lock();
        try {
            Entry entry = entries.get(name);
            if (entry == null) {
                entry = lookUp(name);
                entries.put(name, entry);
            }
            return entry;
        } finally {
            lookUps.unlock();
        }
    }

    private Entry lookUp(String name) {
        if (name.isEmpty() || name.indexOf('\0') >= 0) {
            throw unknown(name);
        }
        Owned kernel = context.create(
                0,
                (revision, device) -> revision.ability(Kernels.class)
                        .findKernel(device, module.handle(), name)
                        .orElseThrow(() -> unknown(name)));
        try {
            return new Entry(
                    name,
                    kernel,
                    context.call((revision, device) ->
                            revision.ability(Kernels.class).describeKernel(device, kernel.handle())));
        } catch (RuntimeException | Error e) {
            context.reaper().later(kernel.release());
            throw e;
        }
    }

    private IllegalArgumentException unknown(String name) {
        return new IllegalArgumentException("This module on " + context.id() + " has no kernel named '"
                + Text.printable(name) + "'. Check the spelling, and in C++ declare the kernel extern \"C\".");
    }

    private void unload() {
        entries.values().forEach(entry -> entry.kernel.release().run());
        module.release().run();
    }
}
