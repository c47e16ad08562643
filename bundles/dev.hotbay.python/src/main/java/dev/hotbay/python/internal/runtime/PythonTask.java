package dev.hotbay.python.internal.runtime;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.Tensor;
import dev.hotbay.python.internal.capi.CApi;
import dev.hotbay.python.internal.capi.Py;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One call from Java into Python, which runs on another thread than its caller's. It is queued, then running, then
 * ended; {@link #cancel} fails the caller in any of these states, and the body then does not start or is interrupted. */
final class PythonTask<T> implements Runnable {
    private final Function<List<Tensor>, T> body;
    private final Executor workers;
    private final CompletableFuture<T> result = new CompletableFuture<>();
    private final CountDownLatch ended = new CountDownLatch(1);

    // Guarded by the interpreter lock.
    private @Nullable Thread thread;
    private long pythonThread;

    /**
     * Prepares the call.
     *
     * @param body runs with the interpreter lock, and lists the tensors of its result, in case nobody gets that
     */
    PythonTask(Function<List<Tensor>, T> body, Executor workers) {
        this.body = body;
        this.workers = workers;
    }

    @Override
    public void run() {
        List<Tensor> tensors = new ArrayList<>();
        List<T> value = new ArrayList<>(1);
        try {
            if (!Interpreter.enter(() -> runLocked(tensors, value))) {
                throw new UnavailableException("Python has been finalised, and cannot start again in this process.");
            }
            if (value.isEmpty() || !result.complete(value.getFirst())) {
                tensors.forEach(Tensor::close);
            }
        } catch (RuntimeException | Error e) {
            try {
                tensors.forEach(Tensor::close);
            } finally {
                result.completeExceptionally(e);
            }
        } finally {
            ended.countDown();
        }
    }

    T await() {
        try {
            return result.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            cancel(new WaitInterruptedException(
                    "Interrupted while waiting for Python, which gets a KeyboardInterrupt."));
        } catch (ExecutionException _) {
            // Thrown below.
        }
        return awaitUninterruptibly();
    }

    T awaitUninterruptibly() {
        try {
            return result.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof RuntimeException failure) {
                failure.fillInStackTrace(); // The caller's frames say more than a worker's.
                throw failure;
            }
            throw new IllegalStateException("Python could not be called.", e);
        }
    }

    /** Fails the caller now, and asks the code to stop: in Python, and in any Hotbay call that it is blocked in. */
    void cancel(RuntimeException reason) {
        if (result.completeExceptionally(reason)) {
            workers.execute(() -> Interpreter.enter(() -> {
                if (thread != null) {
                    CApi.THREAD_STATE_SET_ASYNC_EXC.call(pythonThread, Py.KEYBOARD_INTERRUPT);
                    thread.interrupt();
                }
            }));
        }
    }

    boolean awaitEnd(long nanos) throws InterruptedException {
        return ended.await(nanos, TimeUnit.NANOSECONDS);
    }

    private void runLocked(List<Tensor> tensors, List<T> value) {
        if (result.isDone()) {
            return;
        }
        thread = Thread.currentThread();
        pythonThread = CApi.THREAD_GET_THREAD_IDENT.call();
        try {
            value.add(body.apply(tensors));
        } finally {
            thread = null;
            // An interrupt that came too late must not hit the thread's next call.
            CApi.THREAD_STATE_SET_ASYNC_EXC.call(pythonThread, 0);
        }
    }
}
