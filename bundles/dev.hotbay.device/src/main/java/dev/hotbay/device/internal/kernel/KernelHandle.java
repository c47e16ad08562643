package dev.hotbay.device.internal.kernel;

import dev.hotbay.device.Kernel;
import dev.hotbay.device.spi.Kernels.Description;
import dev.hotbay.shared.text.Text;

/** A kernel as an application sees it. It keeps its module's handle reachable. */
record KernelHandle(ModuleHandle module, LoadedModule.Entry entry) implements Kernel {
    @Override
    public String name() {
        return entry.name();
    }

    @Override
    public long maxThreadsPerBlock() {
        return description().maxThreadsPerBlock();
    }

    @Override
    public long maxSharedBytes() {
        return description().largest().sharedBytes();
    }

    @Override
    public String toString() {
        return "kernel " + Text.printable(name()) + " on "
                + module.loaded().context().id();
    }

    Description description() {
        return entry.description();
    }

    IllegalArgumentException refusal(String causeAndRemedy) {
        return new IllegalArgumentException("Cannot launch the " + this + ": " + causeAndRemedy);
    }
}
