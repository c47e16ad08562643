package dev.hotbay.bench.internal.workers;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntToDoubleFunction;

/**
 * Times contenders in alternating batches, so that whatever disturbs the machine disturbs them all. It prints one line
 * for each figure, in the form that the peers in Python use too: {@code sample NAME MICROSECONDS}.
 */
final class Sampler {
    private static final long BATCH_NANOS = 10_000_000;
    private static final int FEWEST_SAMPLES = 5;
    private static final int MOST_WARM_PERIODS = 8;
    private static final int PROCESS_WARM_BATCHES = 12;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private final List<Contender> contenders = new ArrayList<>();
    private final List<Contender> processes = new ArrayList<>();
    private final long warmNanos;
    private final long measureNanos;
    private DoubleUnaryOperator agreement = DoubleUnaryOperator.identity();
    private boolean silent;

    /** The times are for each contender. */
    Sampler(long warmMillis, long measureMillis) {
        warmNanos = TimeUnit.MILLISECONDS.toNanos(warmMillis);
        measureNanos = TimeUnit.MILLISECONDS.toNanos(measureMillis);
    }

    Sampler add(String name, Batch batch) {
        return add(name, batch, () -> {});
    }

    /** Adds a contender whose check runs after every batch, outside the timing. */
    Sampler add(String name, Batch batch, Runnable check) {
        contenders.add(new Contender(name, calls -> time(name, batch, calls), check));
        return this;
    }

    /** Adds another process, which times so many calls itself, in nanoseconds. */
    void addProcess(String name, IntToDoubleFunction timer) {
        processes.add(new Contender(name, timer, () -> {}));
    }

    /** Makes ranks take the same decisions, by agreeing on each batch's time. Only the first prints. */
    Sampler amongRanks(int rank, DoubleUnaryOperator slowest) {
        agreement = slowest;
        silent = rank != 0;
        return this;
    }

    void run() {
        if (warmNanos > 0) {
            warmUp();
            for (int batch = 0; batch < PROCESS_WARM_BATCHES; batch++) {
                processes.forEach(Contender::warm);
            }
        }
        int count = contenders.size() + processes.size();
        StringBuilder lines = new StringBuilder();
        double spent = 0;
        for (int round = 0; round < FEWEST_SAMPLES || spent < measureNanos * (double) count; round++) {
            for (Contender each : contenders) {
                double nanos = each.time();
                spent += nanos;
                lines.append(line(each.name, nanos / each.calls, (double) each.heapBytes / each.calls));
            }
            for (Contender each : processes) {
                double nanos = each.time();
                spent += nanos;
                lines.append("sample " + each.name + " " + nanos / each.calls / 1000 + "\n");
            }
        }
        if (!silent) {
            System.out.print(lines);
        }
    }

    /** Sizes the batches, and goes on while the JVM's compiler is still busy. */
    private void warmUp() {
        for (int period = 0; period < MOST_WARM_PERIODS; period++) {
            long compiledBefore = compilingNanos();
            double spent = 0;
            while (spent < warmNanos * (double) contenders.size()) {
                for (Contender each : contenders) {
                    spent += each.warm();
                }
            }
            if (agreement.applyAsDouble((double) (compilingNanos() - compiledBefore)) < spent / 10) {
                return;
            }
        }
    }

    private static double time(String name, Batch batch, int calls) {
        long start = System.nanoTime();
        try {
            batch.run(calls);
        } catch (Throwable e) {
            throw new IllegalStateException(name + " failed: " + e.getMessage(), e);
        }
        return (double) (System.nanoTime() - start);
    }

    private static long compilingNanos() {
        return TimeUnit.MILLISECONDS.toNanos(
                ManagementFactory.getCompilationMXBean().getTotalCompilationTime());
    }

    static String line(String name, double nanos, double heapBytes) {
        return "sample " + name + " " + nanos / 1000 + " " + heapBytes + "\n";
    }

    /** Says something about a contender, such as the path that it took. */
    static void note(String name, String text) {
        System.out.println("note " + name + " " + text);
    }

    /** What all threads have allocated so far. */
    static long heapBytes() {
        return THREADS.getTotalThreadAllocatedBytes();
    }

    /** Does the work so many times. */
    interface Batch {
        void run(int calls) throws Throwable;
    }

    private final class Contender {
        private final String name;
        private final IntToDoubleFunction timer;
        private final Runnable check;
        private int calls = 1;
        private long heapBytes;

        Contender(String name, IntToDoubleFunction timer, Runnable check) {
            this.name = name;
            this.timer = timer;
            this.check = check;
        }

        /** Times a batch, and sizes the next by it. */
        double warm() {
            double nanos = time();
            calls = Math.clamp((long) (calls * BATCH_NANOS / nanos), 1, calls * 4);
            return nanos;
        }

        double time() {
            long heapBefore = heapBytes();
            double nanos = timer.applyAsDouble(calls);
            heapBytes = heapBytes() - heapBefore;
            check.run();
            return agreement.applyAsDouble(nanos);
        }
    }
}
