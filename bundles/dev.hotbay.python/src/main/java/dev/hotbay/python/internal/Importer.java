package dev.hotbay.python.internal;

import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DlDevice;
import dev.hotbay.dlpack.DlpackException;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.ffm.Scratch;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Views a peer's memory as a tensor. Hotbay's streams know nothing of the peer's, so an import returns only when the
 * producer's work on that memory has ended.
 */
final class Importer {
    private static final long DLPACK = Py.name("__dlpack__");
    private static final long DLPACK_DEVICE = Py.name("__dlpack_device__");
    private static final long ARRAY_INTERFACE = Py.name("__cuda_array_interface__");
    private static final long NUMPY = Py.name("numpy");
    private static final long NDARRAY = Py.name("ndarray");
    private static final long MAX_VERSION = Py.pair(1, 3);
    private static final long WITH_VERSION = Py.tuple(Py.name("max_version"));
    private static final long WITH_STREAM = Py.tuple(Py.name("stream"));
    private static final long WITH_STREAM_AND_VERSION = Py.tuple(Py.name("stream"), Py.name("max_version"));

    /** Array interfaces reach a device as structs of Hotbay's own making, which are not exports to the user. */
    private static final AtomicLong INTERFACE_STRUCTS = new AtomicLong();

    private final Devices devices;
    private final Supplier<Device> defaultDevice;
    private final Upcalls upcalls;
    private final Executor deleters;

    /** {@code numpy.ndarray}, once NumPy has been imported. It is always on the host, so it is spared the question. */
    private long ndarray;

    Importer(Devices devices, Supplier<Device> defaultDevice, Upcalls upcalls, Executor deleters) {
        this.devices = devices;
        this.defaultDevice = defaultDevice;
        this.upcalls = upcalls;
        this.deleters = deleters;
    }

    static long liveExports() {
        return ManagedTensor.liveExports() - INTERFACE_STRUCTS.get();
    }

    static boolean accepts(long object) {
        return Py.typeOf(object) == Py.CAPSULE_TYPE || Py.has(object, DLPACK) || Py.has(object, ARRAY_INTERFACE);
    }

    Tensor view(long object, Values values) {
        if (Py.typeOf(object) == Py.CAPSULE_TYPE) {
            return adopt(object);
        }
        try (Scratch arguments = Scratch.take(3 * Long.BYTES)) {
            arguments.setLong(0, object);
            if (Py.typeOf(object) == ndarray) {
                return request(arguments, 0);
            }
            // Calling first and asking why it failed keeps a look-up off the common path.
            long pair = CApi.OBJECT_VECTORCALL_METHOD.call(DLPACK_DEVICE, arguments.address(), 1, 0);
            if (pair != 0) {
                DlDevice device;
                try {
                    device = Producer.device(pair);
                } finally {
                    Py.release(pair);
                }
                noteNumpy();
                return device.isHost() ? request(arguments, 0) : requestInOrder(arguments, find(device));
            }
            if (!Py.caught(Py.ATTRIBUTE_ERROR)) {
                throw new Py.Raised();
            }
            return Py.has(object, DLPACK) ? request(arguments, 0) : viewInterface(object, values);
        }
    }

    private void noteNumpy() {
        if (ndarray == 0) {
            long numpy = CApi.DICT_GET_ITEM.call(CApi.IMPORT_GET_MODULE_DICT.call(), NUMPY);
            if (numpy != 0 && Py.has(numpy, NDARRAY)) {
                ndarray = Py.check(CApi.OBJECT_GET_ATTR.call(numpy, NDARRAY));
            }
        }
    }

    /** Has the producer order a stream of ours after its work, and waits for that stream. */
    private Tensor requestInOrder(Scratch arguments, Device device) {
        try (DeviceStream stream = upcalls.unlocked(device::newStream);
                Refs refs = new Refs()) {
            long handle = upcalls.unlocked(stream::handle);
            Tensor tensor = request(arguments, handle == 0 ? 0 : refs.own(Py.integer(handle)));
            try {
                upcalls.runUnlocked(() -> stream.mark().await());
                return tensor;
            } catch (RuntimeException e) {
                tensor.close();
                throw e;
            }
        }
    }

    /** Asks for DLPack 1.x, and again without a version if the producer does not know the keyword. */
    private Tensor request(Scratch arguments, long stream) {
        arguments.setLong(Long.BYTES, stream == 0 ? MAX_VERSION : stream);
        arguments.setLong(2 * Long.BYTES, MAX_VERSION);
        long keywords = stream == 0 ? WITH_VERSION : WITH_STREAM_AND_VERSION;
        long capsule = CApi.OBJECT_VECTORCALL_METHOD.call(DLPACK, arguments.address(), 1, keywords);
        if (capsule == 0 && Py.caught(Py.TYPE_ERROR)) {
            capsule = CApi.OBJECT_VECTORCALL_METHOD.call(DLPACK, arguments.address(), 1, stream == 0 ? 0 : WITH_STREAM);
        }
        Py.check(capsule);
        try {
            return adopt(capsule);
        } finally {
            Py.release(capsule);
        }
    }

    private Tensor adopt(long capsule) {
        try (ManagedTensor managed = Capsules.consume(capsule, deleters)) {
            return find(managed.descriptor().device()).importTensor(managed);
        }
    }

    private Device find(DlDevice device) {
        return devices.find(device)
                .orElseThrow(() -> new DlpackException("Hotbay has no device for a tensor on " + device
                        + ". 'hotbay devices' lists those that it has, and says why others are unavailable."));
    }

    private Tensor viewInterface(long object, Values values) {
        ArrayInterface described = ArrayInterface.parse(readInterface(object, values));
        Device device = interfaceDevice();
        Long stream = described.stream();
        if (stream != null) {
            upcalls.runUnlocked(() -> {
                try (DeviceStream named = device.wrapStreamUnchecked(stream)) {
                    named.mark().await();
                }
            });
        }
        ManagedTensor struct = ManagedTensor.exportUnchecked(described.on(device.dlpackDevice()), Abi.VERSIONED, () -> {
            INTERFACE_STRUCTS.decrementAndGet();
            Py.release(object);
        });
        INTERFACE_STRUCTS.incrementAndGet();
        Py.retain(object);
        return device.importTensor(ManagedTensor.adoptUnchecked(struct.detach(), Abi.VERSIONED, deleters));
    }

    private static Map<String, Object> readInterface(long object, Values values) {
        long dictionary = CApi.OBJECT_GET_ATTR.call(object, ARRAY_INTERFACE);
        if (dictionary == 0 && Py.caught(Py.ATTRIBUTE_ERROR)) {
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

    /** The interface does not say which GPU it means. */
    private Device interfaceDevice() {
        return Stream.concat(Stream.of(defaultDevice.get()), devices.list().stream())
                .map(Device::dlpackDevice)
                .filter(ArrayInterface::describes)
                .findFirst()
                .map(this::find)
                .orElseThrow(() -> new DlpackException(
                        "The CUDA Array Interface needs a CUDA or ROCm device, and there is none."));
    }
}
