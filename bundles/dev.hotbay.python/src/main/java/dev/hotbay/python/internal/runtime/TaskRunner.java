package dev.hotbay.python.internal.runtime;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Tensor;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.python.PythonException;
import dev.hotbay.python.internal.capi.CApi;
import dev.hotbay.python.internal.capi.Py;
import dev.hotbay.python.internal.capi.Refs;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Submits {@link PythonTask}s, and cancels those under way when it closes. Its own methods need no lock. */
public final class TaskRunner implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TaskRunner.class);
    private static final Duration STOP_LIMIT = Duration.ofSeconds(2);

    private final Executor workers;
    private final Set<PythonTask<?>> running = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    public TaskRunner(Executor workers) {
        this.workers = workers;
    }

    public static UnavailableException stopped() {
        return new UnavailableException("Hotbay's Python bundle has stopped.");
    }

    /** Runs a {@link PythonTask}'s body, and turns what Python raises into a {@link PythonException}. */
    public <T> T on(Executor thread, Function<List<Tensor>, T> body) {
        return start(thread, body).await();
    }

    /** For a short step that must not be left half done. */
    public <T> T uninterruptibly(Supplier<T> body) {
        return start(workers, _ -> body.get()).awaitUninterruptibly();
    }

    private <T> PythonTask<T> start(Executor thread, Function<List<Tensor>, T> body) {
        PythonTask<T> call = new PythonTask<>(
                tensors -> {
                    try {
                        return body.apply(tensors);
                    } catch (Py.Raised _) {
                        throw takeError();
                    }
                },
                workers);
        running.add(call);
        if (closed) {
            running.remove(call);
            throw stopped();
        }
        thread.execute(() -> {
            try {
                call.run();
            } finally {
                running.remove(call);
            }
        });
        return call;
    }

    @Override
    public void close() {
        closed = true;
        List<PythonTask<?>> tasks = List.copyOf(running);
        tasks.forEach(call -> call.cancel(stopped()));
        long deadline = System.nanoTime() + STOP_LIMIT.toNanos();
        try {
            for (PythonTask<?> call : tasks) {
                if (!call.awaitEnd(deadline - System.nanoTime())) {
                    LOG.warn(
                            "Python code has not answered a KeyboardInterrupt, and runs on after the bundle has stopped.");
                    return;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static PythonException takeError() {
        try (Scratch error = Scratch.take(3 * Long.BYTES);
                Refs refs = new Refs()) {
            CApi.ERR_FETCH.call(error.address(), error.address() + 8, error.address() + 16);
            CApi.ERR_NORMALIZE_EXCEPTION.call(error.address(), error.address() + 8, error.address() + 16);
            long[] arguments = {refs.own(Py.module(Interpreter.HOST_MODULE)), Py.NONE, Py.NONE, Py.NONE};
            for (int i = 0; i < 3; i++) {
                long part = error.getLong((long) i * Long.BYTES);
                if (part != 0) {
                    arguments[i + 1] = refs.own(part);
                }
            }
            long pair = refs.own(Py.callMethod("explain", arguments));
            return new PythonException(
                    Py.text(CApi.TUPLE_GET_ITEM.call(pair, 0)), Py.text(CApi.TUPLE_GET_ITEM.call(pair, 1)));
        } catch (Py.Raised _) {
            CApi.ERR_CLEAR.call();
            return new PythonException("BaseException", "Python raised an exception, and another while describing it.");
        }
    }
}
