package dev.hotbay.python.internal.module;

import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.Completion;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Holding;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.python.internal.capi.Py;
import dev.hotbay.python.internal.exchange.ArrayInterface;
import dev.hotbay.python.internal.exchange.Capsules;
import dev.hotbay.python.internal.exchange.DefaultDevice;
import dev.hotbay.python.internal.exchange.InternalStructs;
import dev.hotbay.python.internal.exchange.TensorObjects;
import dev.hotbay.python.internal.exchange.ValueConverter;
import dev.hotbay.python.internal.runtime.UpcallGuard;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What {@code hotbay.py} reaches through {@code _java(name, ...)}. */
final class ModuleFunctions implements AutoCloseable {
    private static final Set<String> BUFFERS = Set.of("buffer", "tensor");

    private final Services services;
    private final DefaultDevice defaultDevice;
    private final TensorObjects objects;
    private final UpcallGuard upcalls;
    private final WorldCollectives world;

    ModuleFunctions(Services services, DefaultDevice defaultDevice, TensorObjects objects, UpcallGuard upcalls) {
        this.services = services;
        this.defaultDevice = defaultDevice;
        this.objects = objects;
        this.upcalls = upcalls;
        this.world = new WorldCollectives(services.collectives(), services.devices(), defaultDevice);
    }

    /** Each new tensor goes through {@code temporary}, which has it closed once Python has the result. */
    @Nullable
    Object call(String name, Arguments arguments, UnaryOperator<Tensor> temporary) {
        return switch (name) {
            case "describe" -> describe(self(arguments), arguments.get(1, String.class, "name"));
            case "repr" -> repr(objects.find(arguments.get(0, Long.class, "self")));
            case "cuda_interface" -> cudaInterface(objects.find(arguments.get(0, Long.class, "self")));
            case "host_interface" -> hostInterface(objects.find(arguments.get(0, Long.class, "self")));
            case "exports" -> Capsules.liveExports();
            case "exiting" -> none(upcalls::exiting);
            default -> upcalls.<@Nullable Object>unlocked(() -> callBlocking(name, arguments, temporary));
        };
    }

    @Override
    public void close() {
        world.close();
    }

    private @Nullable Object callBlocking(String name, Arguments arguments, UnaryOperator<Tensor> temporary) {
        return switch (name) {
            case "empty" -> temporary.apply(empty(arguments));
            case "load" -> load(arguments, temporary);
            case "save" -> none(() -> save(arguments));
            case "stats" -> stats();
            case "world" -> world.join();
            case "reduce" -> none(() -> world.reduce(arguments));
            case "broadcast" -> none(() -> world.broadcast(arguments));
            case "all_gather" -> none(() -> world.allGather(arguments));
            case "reduce_scatter" -> none(() -> world.reduceScatter(arguments));
            case "barrier" -> none(() -> world.barrier(arguments));
            case "split" -> world.split(arguments);
            case "close_group" -> none(() -> world.closeGroup(arguments));
            default -> throw new IllegalArgumentException("Hotbay has no function '" + name + "'.");
        };
    }

    private static @Nullable Object none(Runnable procedure) {
        procedure.run();
        return null;
    }

    private Tensor self(Arguments arguments) {
        return objects.get(arguments.get(0, Long.class, "self"), Py.VALUE_ERROR);
    }

    private static Object describe(Tensor tensor, String attribute) {
        return switch (attribute) {
            case "shape" -> Arrays.stream(tensor.shape()).boxed().toList();
            case "strides" -> Arrays.stream(tensor.layout().strides()).boxed().toList();
            case "dtype" -> tensor.dataType().name();
            case "data_ptr" -> tensor.address();
            case "readonly" -> tensor.isReadOnly();
            default -> throw new IllegalArgumentException("A tensor has no attribute '" + attribute + "'.");
        };
    }

    private static String repr(@Nullable Tensor tensor) {
        return "<hotbay.Tensor "
                + (tensor == null
                        ? "closed"
                        : tensor.layout() + " on " + tensor.device().id()) + ">";
    }

    private Object cudaInterface(@Nullable Tensor tensor) {
        return tensor == null || !ArrayInterface.describes(tensor.dlpackDevice())
                ? "Only an open tensor on a CUDA or ROCm device has __cuda_array_interface__."
                : arrayInterface(tensor);
    }

    private Object hostInterface(@Nullable Tensor tensor) {
        if (tensor == null) {
            return "This tensor is closed.";
        }
        if (!tensor.dlpackDevice().isHost()) {
            return "A tensor on " + tensor.device().id()
                    + " cannot be viewed from the host. Copy it with numpy.from_dlpack(tensor, device='cpu').";
        }
        return tensor.address() == 0 && tensor.byteSize() > 0
                ? "This tensor came with a null pointer, so it has no data."
                : arrayInterface(tensor);
    }

    /** The dictionary, or why there is none. It names no stream, as the tensor's queued work has ended by then. */
    private Object arrayInterface(Tensor tensor) {
        if (ArrayInterface.typestr(tensor.dataType()).isEmpty()) {
            return "NumPy's array interfaces cannot describe " + tensor.dataType() + ". Use DLPack.";
        }
        upcalls.runUnlocked(() -> tensor.queuedWork().forEach(Completion::await));
        return new ArrayInterface(tensor.address(), tensor.layout(), tensor.isReadOnly(), null).toFields();
    }

    private Tensor empty(Arguments arguments) {
        List<?> sizes = arguments.get(0, List.class, "shape");
        long[] shape = sizes.stream()
                .mapToLong(size -> Arguments.as(size, Long.class, "A size"))
                .toArray();
        return device(arguments, 2).allocate(DataType.of(arguments.get(1, String.class, "dtype")), shape);
    }

    private Map<String, Tensor> load(Arguments arguments, UnaryOperator<Tensor> temporary) {
        Path path = Path.of(arguments.get(0, String.class, "path"));
        try (Weights weights = services.checkpoints().get().load(path, device(arguments, 1))) {
            Map<String, Tensor> tensors = new LinkedHashMap<>();
            weights.tensors()
                    .forEach((name, tensor) -> tensors.put(name, temporary.apply(ValueConverter.share(tensor))));
            return tensors;
        }
    }

    private void save(Arguments arguments) {
        Map<?, ?> given = arguments.get(0, Map.class, "tensors");
        Map<String, Tensor> tensors = new LinkedHashMap<>();
        given.forEach((name, tensor) -> tensors.put(
                Arguments.as(name, String.class, "A tensor's name"),
                Arguments.as(tensor, Tensor.class, "'" + name + "'")));
        Map<?, ?> texts = arguments.get(2, Map.class, "metadata");
        Map<String, String> metadata = new LinkedHashMap<>();
        texts.forEach((key, value) -> metadata.put(
                Arguments.as(key, String.class, "A key of the metadata"),
                Arguments.as(value, String.class, "The metadata's '" + key + "'")));
        tensors.values().forEach(tensor -> tensor.queuedWork().forEach(Completion::await));
        services.checkpoints().get().save(Path.of(arguments.get(1, String.class, "path")), tensors, metadata);
    }

    private Map<String, Long> stats() {
        Map<String, Long> stats = new LinkedHashMap<>();
        stats.put(
                "live_buffers",
                services.devices().holdings().stream()
                        .filter(holding -> BUFFERS.contains(holding.what()))
                        .mapToLong(Holding::count)
                        .sum());
        stats.put("live_imports", ManagedTensor.liveImports());
        stats.put("live_exports", InternalStructs.liveExports());
        return stats;
    }

    private Device device(Arguments arguments, int index) {
        String id = arguments.optional(index, String.class, "device");
        try {
            return defaultDevice.orNamed(id);
        } catch (UnavailableException e) {
            throw id == null ? e : new IllegalArgumentException(e.getMessage(), e);
        }
    }
}
