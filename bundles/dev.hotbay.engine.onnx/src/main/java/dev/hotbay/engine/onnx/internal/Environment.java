package dev.hotbay.engine.onnx.internal;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.engine.onnx.internal.callback.Allocators;
import dev.hotbay.engine.onnx.internal.callback.Workers;
import dev.hotbay.engine.onnx.internal.capi.Api;
import dev.hotbay.engine.onnx.internal.capi.Ort;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeLinkException;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.model.ModelException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** A library's {@code OrtEnv}, with Hotbay's allocators registered in it. It does not change until it is closed. */
final class Environment implements AutoCloseable {
    /** Sessions read the list of allocators without a lock, so those of all devices are registered at the start. */
    private static final int CUDA_DEVICES = 32;

    private final Api api;
    private final Cleanup cleanup;
    private final Allocators allocators;
    private final Workers workers;
    private final long handle;
    private final long hostMemory;
    private final List<Long> cudaMemory = new ArrayList<>();

    /** Throws {@link UnavailableException} if the library cannot serve. */
    Environment(NativeLibrary library) {
        api = new Api(library);
        cleanup = new Cleanup(api);
        try (Scratch name = Scratch.of("hotbay");
                Scratch cuda = Scratch.of("Cuda")) {
            claim(library);
            allocators = new Allocators();
            cleanup.add(allocators::close);
            workers = new Workers();
            cleanup.add(workers::close);
            // It would log to standard error what it also returns as a status.
            handle = cleanup.own(Ort.RELEASE_ENV, api.get(Ort.CREATE_ENV, Ort.ORT_LOGGING_LEVEL_FATAL, name.address()));
            api.call(Ort.DISABLE_TELEMETRY_EVENTS, handle);
            hostMemory =
                    register(api.get(Ort.CREATE_CPU_MEMORY_INFO, Ort.DEVICE_ALLOCATOR, Ort.MEM_TYPE_DEFAULT), true);
            int devices = providers().contains("CUDAExecutionProvider") ? CUDA_DEVICES : 0;
            for (int ordinal = 0; ordinal < devices; ordinal++) {
                long memory = api.get(
                        Ort.CREATE_MEMORY_INFO, cuda.address(), Ort.DEVICE_ALLOCATOR, ordinal, Ort.MEM_TYPE_DEFAULT);
                cudaMemory.add(register(memory, false));
            }
        } catch (ModelException | NativeLinkException e) {
            cleanup.close();
            throw new UnavailableException(e.getMessage() + " Name another build in engine.onnx.library.");
        } catch (RuntimeException | Error e) {
            cleanup.close();
            throw e;
        }
    }

    Api api() {
        return api;
    }

    long handle() {
        return handle;
    }

    Allocators allocators() {
        return allocators;
    }

    Workers workers() {
        return workers;
    }

    boolean hasCuda() {
        return !cudaMemory.isEmpty();
    }

    boolean binds(Device device) {
        return device.kind().equals("cuda") && device.ordinal() < cudaMemory.size();
    }

    /** The {@code OrtMemoryInfo} of the host, or of a device that this {@link #binds}. */
    long memoryOf(Device device) {
        return device.isHost() ? hostMemory : cudaMemory.get(device.ordinal());
    }

    @Override
    public void close() {
        cleanup.close();
    }

    /**
     * A library has one environment, and that has one allocator for the host, so two engines cannot share a library.
     * The system properties are the one place that both would see.
     */
    private void claim(NativeLibrary library) {
        String key = "dev.hotbay.engine.onnx." + ProcessHandle.current().pid() + "." + library.handle();
        if (System.getProperties().putIfAbsent(key, library.name()) != null) {
            throw new UnavailableException(library + " serves another ONNX engine of this process. Stop that one,"
                    + " or name another copy of the library in engine.onnx.library.");
        }
        cleanup.add(() -> System.clearProperty(key));
    }

    private long register(long memory, boolean host) {
        cleanup.own(Ort.RELEASE_MEMORY_INFO, memory);
        api.call(Ort.REGISTER_ALLOCATOR, handle, allocators.newStruct(memory, host));
        cleanup.add(() -> api.release(
                Ort.RELEASE_STATUS, api.function(Ort.UNREGISTER_ALLOCATOR).call(handle, memory)));
        return memory;
    }

    private List<String> providers() {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            int count = (int) api.get(Ort.GET_AVAILABLE_PROVIDERS, out.address());
            List<String> names = IntStream.range(0, count)
                    .mapToObj(index -> NativeMemory.string(Api.element(out.getLong(0), index)))
                    .toList();
            api.call(Ort.RELEASE_AVAILABLE_PROVIDERS, out.getLong(0), count);
            return names;
        }
    }
}
