package dev.hotbay.python.internal;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DlpackException;
import dev.hotbay.dlpack.internal.process.ProcessWide;
import dev.hotbay.python.PythonException;
import dev.hotbay.python.internal.capi.Py;
import dev.hotbay.python.internal.capi.Refs;
import dev.hotbay.python.internal.exchange.DefaultDevice;
import dev.hotbay.python.internal.module.Arguments;
import dev.hotbay.python.internal.module.Dispatcher;
import dev.hotbay.python.internal.module.NativeModule;
import dev.hotbay.python.internal.module.Services;
import dev.hotbay.python.internal.runtime.Interpreter;
import dev.hotbay.python.internal.runtime.TaskRunner;
import dev.hotbay.python.internal.runtime.WorkerThreads;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One activation's use of the running interpreter. Its methods need no lock. */
final class Session implements AutoCloseable {
    private static final AtomicBoolean IN_USE = ProcessWide.get("python.taken", AtomicBoolean::new);

    private final WorkerThreads workers = new WorkerThreads();
    private final TaskRunner tasks = new TaskRunner(workers);
    private final DefaultDevice defaultDevice;
    private final Dispatcher dispatcher;

    Session(Services services) {
        if (!IN_USE.compareAndSet(false, true)) {
            throw new UnavailableException(
                    "Another Hotbay in this process is using Python. Stop its Python bundle first.");
        }
        defaultDevice = new DefaultDevice(services.devices());
        try {
            dispatcher = tasks.uninterruptibly(() -> {
                Dispatcher created = new Dispatcher(services, defaultDevice, workers::delete);
                NativeModule.attach(created.handle());
                return created;
            });
        } catch (RuntimeException e) {
            workers.close();
            IN_USE.set(false);
            throw e;
        }
    }

    boolean canImport(String module) {
        return tasks.on(workers, _ -> Boolean.TRUE.equals(hostValue("can_import", module)));
    }

    void define(String module, String source) {
        var _ = tasks.on(workers, _ -> hostValue("define", module, source) == null);
    }

    int run(Device device, String script, List<String> arguments) {
        return tasks.on(
                Interpreter.MAIN_THREAD,
                _ -> defaultDevice.duringScript(
                        device,
                        () -> Arguments.as(hostValue("run", script, arguments), Long.class, "The status")
                                .intValue()));
    }

    /** Calls a function. If {@code check} throws, the tensors that it was shown are closed. */
    <T> T call(Device device, String function, List<?> arguments, Function<@Nullable Object, T> check) {
        return tasks.on(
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
        tasks.close();
        NativeModule.detach();
        dispatcher.close();
        workers.close();
        IN_USE.set(false);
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
            objects[0] = refs.own(Py.module(Interpreter.HOST_MODULE));
            for (int i = 0; i < arguments.length; i++) {
                objects[1 + i] = refs.own(dispatcher.values().toPython(arguments[i]));
            }
            return Py.callMethod(function, objects);
        }
    }
}
