package dev.hotbay.bench.internal.workers;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.io.IOException;
import java.lang.foreign.MemorySegment;

/** A typed copy from bfloat16 to float32, on all cores. */
final class ConvertWork {
    /** The values count up to here and start again. All are exact in bfloat16. */
    private static final int PERIOD = 251;

    private ConvertWork() {}

    static void run(Worker worker) throws IOException {
        long count = worker.arguments.number("bytes") / Short.BYTES;
        try (Tensor source = worker.device().allocate(DataType.BFLOAT16, count);
                Tensor target = worker.device().allocate(DataType.FLOAT32, count)) {
            MemorySegment values = source.segment();
            for (long index = 0; index < count; index++) {
                values.setAtIndex(JAVA_SHORT, index, (short) (Float.floatToIntBits((float) (index % PERIOD)) >>> 16));
            }
            Sampler sampler = worker.sampler().add("hotbay", calls -> {
                for (int call = 0; call < calls; call++) {
                    source.convertTo(target);
                }
            });
            worker.runBesidePeers(sampler, () -> lastPeriod(target.segment(), count));
            for (long index = 0; index < count; index++) {
                Worker.verify(target.segment().getAtIndex(JAVA_FLOAT, index) == (float) (index % PERIOD), "a value");
            }
        }
    }

    private static double lastPeriod(MemorySegment floats, long count) {
        double sum = 0;
        for (long index = count - PERIOD; index < count; index++) {
            sum += floats.getAtIndex(JAVA_FLOAT, index);
        }
        return sum;
    }
}
