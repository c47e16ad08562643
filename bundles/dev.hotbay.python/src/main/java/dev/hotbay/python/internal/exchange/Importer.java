package dev.hotbay.python.internal.exchange;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.DlpackException;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.python.internal.capi.CApi;
import dev.hotbay.python.internal.capi.Py;
import dev.hotbay.python.internal.capi.Refs;
import dev.hotbay.python.internal.runtime.Interpreter;
import dev.hotbay.python.internal.runtime.UpcallGuard;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Views a peer's memory as a tensor. An import does not wait for the producer's pending work: it marks the stream of
 * that work, and every later use of the tensor waits for the mark.
 */
public final class Importer {
    private static final long DLPACK = Py.name("__dlpack__");
    private static final long DLPACK_DEVICE = Py.name("__dlpack_device__");
    private static final long ARRAY_INTERFACE = Py.name("__cuda_array_interface__");

    private final Devices devices;
    private final Supplier<Device> defaultDevice;
    private final UpcallGuard upcalls;
    private final Executor deleters;

    public Importer(Devices devices, Supplier<Device> defaultDevice, UpcallGuard upcalls, Executor deleters) {
        this.devices = devices;
        this.defaultDevice = defaultDevice;
        this.upcalls = upcalls;
        this.deleters = deleters;
    }

    static boolean accepts(long object) {
        return Py.typeOf(object) == Py.CAPSULE_TYPE || Py.has(object, DLPACK) || Py.has(object, ARRAY_INTERFACE);
    }

    public Tensor view(long object, ValueConverter values) {
        if (Py.typeOf(object) == Py.CAPSULE_TYPE) {
            try (ManagedTensor managed = Capsules.consume(object, deleters)) {
                return importNow(managed);
            }
        }
        DlDevice device = deviceOf(object);
        if (device == null) {
            return Py.has(object, DLPACK)
                    ? adoptNew(Peers.request(object), object, this::importNow)
                    : viewInterface(object, values);
        }
        return device.isHost()
                ? adoptNew(Peers.request(object), object, this::importNow)
                : requestInOrder(object, find(device));
    }

    /** Null only if the object lacks the method. One that fails must not pass for a producer without streams. */
    private static @Nullable DlDevice deviceOf(long object) {
        long method = Py.findAttribute(object, DLPACK_DEVICE);
        if (method == 0) {
            return null;
        }
        try (Refs refs = new Refs()) {
            return Exporter.device(refs.own(CApi.OBJECT_CALL_FUNCTION_OBJ_ARGS.call(refs.own(method), 0, 0, 0)));
        }
    }

    private Tensor requestInOrder(long object, Device device) {
        OptionalLong defaultStream = StreamOrder.defaultStream(device.dlpackDevice());
        if (defaultStream.isEmpty()) {
            return requestOnNewStream(object, device);
        }
        try (Refs refs = new Refs()) {
            long known = refs.own(Peers.requestUnordered(object));
            long stream = known == Py.NONE ? defaultStream.getAsLong() : Py.longAt(known, 1);
            long capsule = known == Py.NONE
                    ? requestInContext(object, device, stream)
                    : Py.retain(CApi.TUPLE_GET_ITEM.call(known, 0));
            return adoptNew(capsule, object, managed -> importAfter(managed, device, stream));
        }
    }

    /** For a device whose default stream the standard does not name. */
    private Tensor requestOnNewStream(long object, Device device) {
        try (DeviceStream stream = upcalls.unlocked(device::newStream)) {
            long handle = upcalls.unlocked(stream::handle);
            if (handle == 0) {
                return adoptNew(Peers.request(object), object, this::importNow);
            }
            return adoptNew(
                    requestInContext(object, device, handle),
                    object,
                    managed -> upcalls.unlocked(() -> stream.importTensor(managed)));
        }
    }

    /** A default stream's number, and the producer's own current stream, mean those of the thread's current device. */
    private long requestInContext(long object, Device device, long stream) {
        long[] capsule = {0};
        // Entering a context may wait for an upgrade, and that for a thread which needs the interpreter lock.
        upcalls.runUnlocked(() -> device.runForeign(() -> {
            if (!Interpreter.enter(() -> capsule[0] = Peers.requestOn(object, stream))) {
                throw new UnavailableException("A tensor cannot be imported while Python is being finalised.");
            }
        }));
        return capsule[0];
    }

    /** Takes the capsule over. The producer is asked what a legacy struct cannot say. */
    private Tensor adoptNew(long capsule, long producer, Function<ManagedTensor, Tensor> importing) {
        try (ManagedTensor managed = Capsules.consume(capsule, deleters)) {
            boolean readOnly = managed.abi() == Abi.LEGACY && Peers.saysReadOnly(producer);
            Tensor tensor = importing.apply(managed);
            if (!readOnly) {
                return tensor;
            }
            try (tensor) {
                return tensor.asReadOnly();
            }
        } finally {
            Py.release(capsule);
        }
    }

    private Tensor importNow(ManagedTensor managed) {
        return find(managed.descriptor().device()).importTensor(managed);
    }

    private Tensor importAfter(ManagedTensor managed, Device device, long stream) {
        // The numbers up to 2 are all default streams, and the legacy one comes after the work of each.
        long handle = stream > StreamOrder.CUDA_PER_THREAD_STREAM
                ? stream
                : StreamOrder.defaultStream(device.dlpackDevice()).orElseThrow();
        return upcalls.unlocked(() -> {
            DeviceStream producers;
            try {
                producers = device.wrapStreamUnchecked(handle);
            } catch (IllegalArgumentException noVendorStreams) {
                return device.importTensor(managed);
            }
            try (producers) {
                return producers.importTensor(managed);
            }
        });
    }

    private Device find(DlDevice device) {
        return devices.find(device)
                .orElseThrow(() -> new DlpackException("Hotbay has no device for a tensor on " + device
                        + ". 'hotbay devices' lists those that it has, and says why others are unavailable."));
    }

    private Tensor viewInterface(long object, ValueConverter values) {
        ArrayInterface described = ArrayInterface.parse(readInterface(object, values));
        Device device = interfaceDevice(described.address());
        ManagedTensor struct =
                InternalStructs.create(described.on(device.dlpackDevice()), Abi.VERSIONED, () -> Py.release(object));
        Py.retain(object);
        try (ManagedTensor managed = ManagedTensor.adoptUnchecked(struct.detach(), Abi.VERSIONED, deleters)) {
            Long stream = described.stream();
            return stream == null ? device.importTensor(managed) : importAfter(managed, device, stream);
        }
    }

    private static Map<String, Object> readInterface(long object, ValueConverter values) {
        long dictionary = Py.findAttribute(object, ARRAY_INTERFACE);
        if (dictionary == 0) {
            throw new IllegalArgumentException("A " + Py.typeName(object)
                    + " is not a tensor: it has neither __dlpack__ nor __cuda_array_interface__.");
        }
        try (Refs refs = new Refs()) {
            refs.own(dictionary);
            Map<String, Object> fields = new HashMap<>();
            for (String key : ArrayInterface.KEYS) {
                long value = CApi.DICT_GET_ITEM.call(dictionary, refs.own(Py.name(key)));
                if (value != 0 && value != Py.NONE) {
                    fields.put(
                            key,
                            key.equals("mask")
                                    ? key
                                    : Objects.requireNonNull(values.plain(refs.own(Py.retain(value)))));
                }
            }
            return fields;
        }
    }

    /** The interface does not say which GPU it means. Where no driver knows the address, any GPU may reach it. */
    private Device interfaceDevice(long address) {
        return Stream.of(devices.locate(address).stream(), Stream.of(defaultDevice.get()), devices.list().stream())
                .flatMap(Function.identity())
                .map(Device::dlpackDevice)
                .filter(ArrayInterface::describes)
                .findFirst()
                .map(this::find)
                .orElseThrow(() -> new DlpackException(
                        "The CUDA Array Interface needs a CUDA or ROCm device, and there is none."));
    }
}
