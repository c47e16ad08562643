package dev.hotbay.python.internal;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DlpackException;
import dev.hotbay.dlpack.internal.process.ProcessWide;
import dev.hotbay.python.PythonException;
import dev.hotbay.python.internal.capi.Py;
import dev.hotbay.python.internal.capi.PythonSources;
import dev.hotbay.python.internal.capi.Refs;
import dev.hotbay.python.internal.exchange.DefaultDevice;
import dev.hotbay.python.internal.module.Arguments;
import dev.hotbay.python.internal.module.Dispatcher;
import dev.hotbay.python.internal.module.NativeModule;
import dev.hotbay.python.internal.module.Services;
import dev.hotbay.python.internal.runtime.Interpreter;
import dev.hotbay.python.internal.runtime.TaskRunner;
import dev.hotbay.python.internal.runtime.WorkerThreads;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One activation's use of the running interpreter. Its methods need no lock. */
final class Session implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Session.class);
    private static final AtomicBoolean IN_USE = ProcessWide.get("python.taken", AtomicBoolean::new);

    private final WorkerThreads workers = new WorkerThreads();
    private final TaskRunner tasks = new TaskRunner(workers);
    private final DefaultDevice defaultDevice;
    private final Dispatcher dispatcher;

    /** Takes a folder to which it may write, if the framework has any. */
    Session(Services services, @Nullable File folder) {
        if (!IN_USE.compareAndSet(false, true)) {
            throw new UnavailableException(
                    "Another Hotbay in this process is using Python. Stop its Python bundle first.");
        }
        defaultDevice = new DefaultDevice(services.devices());
        try {
            dispatcher = tasks.uninterruptibly(() -> {
                Interpreter.loadModules();
                Dispatcher created = new Dispatcher(services, defaultDevice, workers::delete);
                NativeModule.attach(created.handle());
                if (folder != null) {
                    offerToChildren(folder.toPath());
                }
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
                _ -> defaultDevice.duringScript(device, () -> status("run", script, arguments)));
    }

    int runAndFinalize(Device device, String script, List<String> arguments) {
        int status = tasks.on(Interpreter.MAIN_THREAD, _ -> {
            defaultDevice.setForProgram(device);
            return status("run_program", script, arguments);
        });
        tasks.close();
        Interpreter.finalizeNow();
        return status;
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

    /** A child of {@code multiprocessing} inherits {@code sys.path}, and imports what its parent's script imports. */
    private static void offerToChildren(Path folder) {
        try (Refs refs = new Refs()) {
            Files.writeString(Files.createDirectories(folder).resolve("hotbay.py"), PythonSources.of("hotbay"));
            long host = refs.own(Py.module(Interpreter.HOST_MODULE));
            refs.own(Py.callMethod(
                    "set_module_folder",
                    host,
                    refs.own(Py.string(folder.toAbsolutePath().toString()))));
        } catch (IOException e) {
            LOG.warn("Python's child processes will not be able to import hotbay. {}", e.toString());
        }
    }

    private int status(String function, String script, List<String> arguments) {
        return Arguments.as(hostValue(function, script, arguments), Long.class, "The status")
                .intValue();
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
