package dev.hotbay.shared.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.hotbay.core.HotbayException;
import dev.hotbay.device.LaunchShape;
import dev.hotbay.device.LaunchShape.Extent;
import dev.hotbay.device.spi.Owned;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.RecordedCalls;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.driver.ContextCalls;
import dev.hotbay.shared.driver.VendorRuntime;
import dev.hotbay.shared.library.CHeap;
import java.lang.foreign.MemorySegment;
import java.util.Optional;

/** Loads modules and looks their kernels up, by the calls that CUDA and HIP both have. */
public record Modules(VendorRuntime runtime, ContextCalls calls) {
    /** Loaders look for their longest magic number before they know the size, and PTX ends with a zero. */
    private static final int PADDING = 64;

    /** Loads an image that is known to be whole. HIP goes on reading it, so a copy lives as long as the module. */
    public Owned load(long context, CFunction load, CFunction unload, byte[] image) {
        long copy = CHeap.allocate((long) image.length + PADDING);
        try (Scratch out = Scratch.take(Long.BYTES)) {
            MemorySegment.copy(image, 0, NativeMemory.ALL, JAVA_BYTE, copy, image.length);
            calls.relaxed(context, load, out.address(), copy);
            long module = out.getLong(0);
            return new Owned(
                    module,
                    runtime.recordedEntry(context)
                            .attempt(runtime.function(unload), module)
                            .then(CHeap.free(), copy));
        } catch (HotbayException failure) {
            CHeap.free().call(copy);
            throw failure;
        }
    }

    /** Looks a kernel up. It belongs to its module, and has nothing to release. */
    public Optional<Owned> find(long context, CFunction getFunction, int notFound, long module, String name) {
        try (Scratch out = Scratch.take(Long.BYTES);
                Scratch text = Scratch.of(name)) {
            int code = calls.tryRelaxed(context, getFunction, out.address(), module, text.address());
            return runtime.checkOr(getFunction, code, notFound)
                    ? Optional.of(new Owned(out.getLong(0), RecordedCalls.NONE))
                    : Optional.empty();
        }
    }

    /** Reads an attribute of a kernel or a device. */
    public int attribute(long context, CFunction getAttribute, int attribute, long owner) {
        try (Scratch out = Scratch.take(Integer.BYTES)) {
            calls.relaxed(context, getAttribute, out.address(), attribute, owner);
            return out.getInt(0);
        }
    }

    /** Reads three attributes of a device, of which the one for x is followed by those for y and z. */
    public Extent extent(long context, CFunction getAttribute, int x, long device) {
        return new Extent(
                attribute(context, getAttribute, x, device),
                attribute(context, getAttribute, x + 1, device),
                attribute(context, getAttribute, x + 2, device));
    }

    /** Queues a kernel, with its arguments either as an array of pointers or in a list of extras. */
    public void launch(
            long context, CFunction launch, long kernel, LaunchShape shape, long stream, long pointers, long extras) {
        Extent grid = shape.grid();
        Extent block = shape.block();
        calls.queue(
                context,
                stream,
                launch,
                kernel,
                grid.x(),
                grid.y(),
                grid.z(),
                block.x(),
                block.y(),
                block.z(),
                shape.sharedBytes(),
                stream,
                pointers,
                extras);
    }
}
