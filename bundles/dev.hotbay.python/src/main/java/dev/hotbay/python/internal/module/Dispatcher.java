package dev.hotbay.python.internal.module;

import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DlpackException;
import dev.hotbay.python.internal.capi.Py;
import dev.hotbay.python.internal.exchange.DefaultDevice;
import dev.hotbay.python.internal.exchange.Exporter;
import dev.hotbay.python.internal.exchange.Importer;
import dev.hotbay.python.internal.exchange.TensorObjects;
import dev.hotbay.python.internal.exchange.ValueConverter;
import dev.hotbay.python.internal.runtime.UpcallGuard;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.UnaryOperator;

/** Answers Python's calls to the {@link NativeModule}, and turns Java's exceptions into Python's. */
public final class Dispatcher implements AutoCloseable {
    private final TensorObjects objects = new TensorObjects(NativeModule.TENSOR_TYPE);
    private final UpcallGuard upcalls = new UpcallGuard();
    private final Exporter exporter;
    private final Importer importer;
    private final ValueConverter values;
    private final ModuleFunctions functions;

    public Dispatcher(Services services, DefaultDevice defaultDevice, Executor deleters) {
        exporter = new Exporter(objects, services.devices(), upcalls, deleters);
        importer = new Importer(services.devices(), defaultDevice, upcalls, deleters);
        values = new ValueConverter(objects, importer);
        functions = new ModuleFunctions(services, defaultDevice, objects, upcalls);
    }

    public ValueConverter values() {
        return values;
    }

    public MethodHandle handle() {
        try {
            return MethodHandles.lookup().bind(this, "dispatch", NativeModule.DISPATCH);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    long dispatch(int entry, long self, long a, long b, long c) {
        upcalls.enter();
        try {
            return answer(entry, self, a, b, c);
        } catch (Py.Raised _) {
            return 0;
        } catch (RuntimeException | Error e) {
            if (entry == NativeModule.DEALLOCATE) {
                throw e; // A deallocation cannot raise; the stub reports it.
            }
            var _ = Py.raise(
                    pythonType(e), e instanceof Error || e.getMessage() == null ? e.toString() : e.getMessage());
            return 0;
        } finally {
            upcalls.leave();
        }
    }

    /** Needs no lock. */
    @Override
    public void close() {
        functions.close();
        objects.closeAll();
    }

    private long answer(int entry, long self, long a, long b, long c) {
        return switch (entry) {
            case NativeModule.DEALLOCATE -> {
                objects.deallocate(self);
                yield 0;
            }
            case NativeModule.CLOSE -> {
                objects.close(self);
                yield Py.retain(Py.NONE);
            }
            case NativeModule.DLPACK -> exporter.dlpack(self, a, b, c);
            case NativeModule.DLPACK_DEVICE -> exporter.dlpackDevice(self);
            case NativeModule.FROM_DLPACK -> objects.wrap(importer.view(a, values));
            default -> callFunction(a);
        };
    }

    private long callFunction(long argumentTuple) {
        List<Tensor> temporaries = new ArrayList<>();
        UnaryOperator<Tensor> temporary = tensor -> {
            temporaries.add(tensor);
            return tensor;
        };
        try {
            List<?> all = Arguments.as(values.toJava(argumentTuple, temporary), List.class, "The arguments");
            String name = new Arguments(all).get(0, String.class, "The function");
            return values.toPython(functions.call(name, new Arguments(all.subList(1, all.size())), temporary));
        } finally {
            temporaries.forEach(Tensor::close);
        }
    }

    private static long pythonType(Throwable failure) {
        return switch (failure) {
            case DlpackException _ -> Py.BUFFER_ERROR;
            case IllegalArgumentException _, IndexOutOfBoundsException _ -> Py.VALUE_ERROR;
            default -> NativeModule.ERROR;
        };
    }
}
