package dev.hotbay.python.internal.exchange;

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
import dev.hotbay.python.internal.runtime.UpcallGuard;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Views a peer's memory as a tensor. Hotbay's streams know nothing of the peer's, so an import returns only when the
 * producer's work on that memory has ended.
 */
public final class Importer {
    private static final long DLPACK = Py.name("__dlpack__");
    private static final long DLPACK_DEVICE = Py.name("__dlpack_device__");
    private static final long ARRAY_INTERFACE = Py.name("__cuda_array_interface__");
    private static final long NUMPY = Py.name("numpy");
    private static final long NDARRAY = Py.name("ndarray");

    /** Array interfaces reach a device as structs of Hotbay's own making, which are not exports to the user. */
    private static final AtomicLong INTERFACE_STRUCTS = new AtomicLong();

    private final Devices devices;
    private final Supplier<Device> defaultDevice;
    private final UpcallGuard upcalls;
    private final Executor deleters;

    /** {@code numpy.ndarray}, once NumPy has been imported. It is always on the host, so it is spared the question. */
    private long ndarray;

    public Importer(Devices devices, Supplier<Device> defaultDevice, UpcallGuard upcalls, Executor deleters) {
        this.devices = devices;
        this.defaultDevice = defaultDevice;
        this.upcalls = upcalls;
        this.deleters = deleters;
    }

    public static long liveExports() {
        return ManagedTensor.liveExports() - INTERFACE_STRUCTS.get();
    }

    static boolean accepts(long object) {
        return Py.typeOf(object) == Py.CAPSULE_TYPE || Py.has(object, DLPACK) || Py.has(object, ARRAY_INTERFACE);
    }

    public Tensor view(long object, ValueConverter values) {
        if (Py.typeOf(object) == Py.CAPSULE_TYPE) {
            return adopt(object, 0);
        }
        if (Py.typeOf(object) == ndarray) {
            return adoptNew(Peers.requestNumpy(object), 0);
        }
        DlDevice device = deviceOf(object);
        if (device == null) {
            return Py.has(object, DLPACK) ? adoptNew(Peers.request(object), object) : viewInterface(object, values);
        }
        noteNumpy();
        return device.isHost() ? adoptNew(Peers.request(object), object) : requestInOrder(object, find(device));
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

    private void noteNumpy() {
        if (ndarray == 0) {
            long numpy = CApi.DICT_GET_ITEM.call(CApi.IMPORT_GET_MODULE_DICT.call(), NUMPY);
            if (numpy != 0 && Py.has(numpy, NDARRAY)) {
                ndarray = Py.check(CApi.OBJECT_GET_ATTR.call(numpy, NDARRAY));
            }
        }
    }

    /** Has the producer order a stream of ours after its work, and waits for that stream. */
    private Tensor requestInOrder(long object, Device device) {
        try (DeviceStream stream = upcalls.unlocked(device::newStream)) {
            long handle = upcalls.unlocked(stream::handle);
            Tensor tensor = adoptNew(handle == 0 ? Peers.request(object) : Peers.requestOn(object, handle), object);
            try {
                upcalls.runUnlocked(() -> stream.mark().await());
                return tensor;
            } catch (RuntimeException e) {
                tensor.close();
                throw e;
            }
        }
    }

    private Tensor adoptNew(long capsule, long producer) {
        try {
            return adopt(capsule, producer);
        } finally {
            Py.release(capsule);
        }
    }

    /** The producer, unless it is 0, is asked what a legacy struct cannot say. */
    private Tensor adopt(long capsule, long producer) {
        try (ManagedTensor managed = Capsules.consume(capsule, deleters)) {
            boolean readOnly = managed.abi() == Abi.LEGACY && producer != 0 && Peers.saysReadOnly(producer);
            Tensor tensor = find(managed.descriptor().device()).importTensor(managed);
            if (!readOnly) {
                return tensor;
            }
            try (tensor) {
                return tensor.asReadOnly();
            }
        }
    }

    private Device find(DlDevice device) {
        return devices.find(device)
                .orElseThrow(() -> new DlpackException("Hotbay has no device for a tensor on " + device
                        + ". 'hotbay devices' lists those that it has, and says why others are unavailable."));
    }

    private Tensor viewInterface(long object, ValueConverter values) {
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
