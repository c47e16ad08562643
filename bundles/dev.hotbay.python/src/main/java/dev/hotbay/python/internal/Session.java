package dev.hotbay.python.internal;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DlpackException;
import dev.hotbay.dlpack.internal.process.ProcessWide;
import dev.hotbay.python.PythonException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One activation's use of the running interpreter. Its methods need no lock. */
final class Session implements AutoCloseable {
    private static final AtomicBoolean TAKEN = ProcessWide.get("python.taken", AtomicBoolean::new);

    private final Workers workers = new Workers();
    private final Calls calls = new Calls(workers);
    private final DefaultDevice defaultDevice;
    private final Dispatcher dispatcher;

    Session(Services services) {
        if (!TAKEN.compareAndSet(false, true)) {
            throw new UnavailableException(
                    "Another Hotbay in this process is using Python. Stop its Python bundle first.");
        }
        defaultDevice = new DefaultDevice(services.devices());
        try {
            dispatcher = calls.uninterruptibly(() -> {
                Dispatcher created = new Dispatcher(services, defaultDevice, workers::delete);
                NativeModule.attach(created.handle());
                return created;
            });
        } catch (RuntimeException e) {
            workers.close();
            TAKEN.set(false);
            throw e;
        }
    }

    boolean canImport(String module) {
        return calls.on(workers, _ -> Boolean.TRUE.equals(hostValue("can_import", module)));
    }

    void define(String module, String source) {
        var _ = calls.on(workers, _ -> hostValue("define", module, source) == null);
    }

    int run(Device device, String script, List<String> arguments) {
        return calls.on(
                Interpreter.MAIN_THREAD,
                _ -> defaultDevice.duringScript(
                        device,
                        () -> Arguments.as(hostValue("run", script, arguments), Long.class, "The status")
                                .intValue()));
    }

    /** Calls a function. If {@code check} throws, the tensors that it was shown are closed. */
    <T> T call(Device device, String function, List<?> arguments, Function<@Nullable Object, T> check) {
        return calls.on(
                workers,
                tensors -> defaultDevice.duringCall(device, () -> {
                    try (Refs refs = new Refs()) {
                        long result = refs.own(callHost("call", function, arguments));
                        return check.apply(toCaller(result, function, device, tensors));
                    }
                }));
    }

    @Override
    public void close() {
        calls.close();
        NativeModule.detach();
        dispatcher.close();
        workers.close();
        TAKEN.set(false);
    }

    private @Nullable Object toCaller(long result, String function, Device device, List<Tensor> tensors) {
        try {
            return dispatcher.values().toJava(result, tensor -> {
                try (tensor) {
                    tensors.add(tensor.retain(device.scope()));
                    return tensors.getLast();
                }
            });
        } catch (IllegalArgumentException | DlpackException e) {
            throw new PythonException(
                    e instanceof DlpackException ? "BufferError" : "TypeError",
                    "The result of " + function + " cannot be given to Java. " + e.getMessage());
        }
    }

    private @Nullable Object hostValue(String function, Object... arguments) {
        try (Refs refs = new Refs()) {
            return dispatcher.values().plain(refs.own(callHost(function, arguments)));
        }
    }

    private long callHost(String function, Object... arguments) {
        try (Refs refs = new Refs()) {
            long[] objects = new long[1 + arguments.length];
            objects[0] = refs.own(Py.module(Calls.HOST_MODULE));
            for (int i = 0; i < arguments.length; i++) {
                objects[1 + i] = refs.own(dispatcher.values().toPython(arguments[i]));
            }
            return Py.callMethod(function, objects);
        }
    }
}
