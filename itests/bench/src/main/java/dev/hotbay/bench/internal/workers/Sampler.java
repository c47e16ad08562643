package dev.hotbay.bench.internal.workers;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleUnaryOperator;

/**
 * Times contenders in alternating batches, so that whatever disturbs the machine disturbs them all. It prints one line
 * for each figure, in the form that the peers in C and Python use too: {@code sample NAME MICROSECONDS}.
 */
final class Sampler {
    private static final long BATCH_NANOS = 10_000_000;
    private static final int FEWEST_SAMPLES = 5;
    private static final int MOST_WARM_PERIODS = 8;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private final List<Contender> contenders = new ArrayList<>();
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
        contenders.add(new Contender(name, batch, check));
        return this;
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
        }
        StringBuilder lines = new StringBuilder();
        double spent = 0;
        for (int round = 0; round < FEWEST_SAMPLES || spent < measureNanos * (double) contenders.size(); round++) {
            for (Contender each : contenders) {
                double nanos = each.time();
                spent += nanos;
                lines.append(line(each.name, nanos / each.calls, (double) each.heapBytes / each.calls));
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
                    double nanos = each.time();
                    spent += nanos;
                    each.calls = Math.clamp((long) (each.calls * BATCH_NANOS / nanos), 1, each.calls * 4);
                }
            }
            if (agreement.applyAsDouble((double) (compilingNanos() - compiledBefore)) < spent / 10) {
                return;
            }
        }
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
        private final Batch batch;
        private final Runnable check;
        private int calls = 1;
        private long heapBytes;

        Contender(String name, Batch batch, Runnable check) {
            this.name = name;
            this.batch = batch;
            this.check = check;
        }

        double time() {
            long heapBefore = heapBytes();
            long start = System.nanoTime();
            try {
                batch.run(calls);
            } catch (Throwable e) {
                throw new IllegalStateException(name + " failed: " + e.getMessage(), e);
            }
            long nanos = System.nanoTime() - start;
            heapBytes = heapBytes() - heapBefore;
            check.run();
            return agreement.applyAsDouble((double) nanos);
        }
    }
}
