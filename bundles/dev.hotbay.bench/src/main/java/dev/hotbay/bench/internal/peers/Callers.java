package dev.hotbay.bench.internal.peers;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Threads that each repeat a request of their own. */
public final class Callers implements AutoCloseable {
    private final List<? extends Request> requests;
    private final ExecutorService threads;

    public Callers(List<? extends Request> requests) {
        this.requests = requests;
        threads = Executors.newFixedThreadPool(requests.size());
    }

    /** Returns when each has made so many calls. */
    public void run(int calls) throws InterruptedException, ExecutionException {
        List<Callable<Integer>> tasks = requests.stream()
                .<Callable<Integer>>map(request -> () -> {
                    for (int call = 0; call < calls; call++) {
                        request.run();
                    }
                    return calls;
                })
                .toList();
        for (Future<Integer> task : threads.invokeAll(tasks)) {
            task.get();
        }
    }

    /** Of the latest outputs. */
    public double digest() {
        return requests.stream().mapToDouble(Request::digest).sum();
    }

    @Override
    public void close() {
        threads.close();
    }

    /** One thread's tensors. */
    public interface Request {
        void run() throws Exception;

        double digest();
    }
}
