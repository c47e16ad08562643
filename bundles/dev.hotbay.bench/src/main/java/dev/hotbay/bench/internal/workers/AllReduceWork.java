package dev.hotbay.bench.internal.workers;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.hotbay.bench.internal.support.Native;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleUnaryOperator;

/** One rank of an in-place sum. {@code allreduce.c} and {@code allreduce.py} do the same work, step for step. */
final class AllReduceWork {
    private static final MethodHandle MEMSET = Native.libc(
            "memset", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_LONG), Linker.Option.critical(false));

    /** A float whose bytes are all this one, or a little more, is an ordinary number. */
    private static final int FIRST_BYTE = 0x3c;

    private static final int PERIOD = 61;

    private final Communicator world;
    private final Tensor tensor;
    private final MemorySegment data;
    private final boolean half;
    private final long count;
    private final float[] sums = new float[2];
    private int turn;

    private AllReduceWork(Communicator world, Tensor tensor) {
        this.world = world;
        this.tensor = tensor;
        data = tensor.segment();
        half = tensor.dataType().equals(DataType.BFLOAT16);
        count = tensor.shape()[0];
        for (int rank = 0; rank < world.size(); rank++) {
            for (int each = 0; each < sums.length; each++) {
                sums[each] += Float.intBitsToFloat((FIRST_BYTE + rank + each) * (half ? 0x01010000 : 0x01010101));
            }
        }
    }

    static void run(Worker worker) throws IOException {
        Device device = worker.device();
        boolean half = worker.arguments.flag("bfloat16");
        try (Communicator world = worker.service(Collectives.class).world(device);
                Tensor time = device.allocate(DataType.FLOAT32, 1)) {
            if (world.rank() == 0) {
                Sampler.note("path", world.route().vectorized() ? "vector" : "scalar");
            }
            DoubleUnaryOperator slowest = nanos -> {
                time.write(new float[] {(float) nanos});
                world.allReduce(time, ReduceOp.MAX);
                return time.toFloatArray()[0];
            };
            List<PeerProcess> peers = new ArrayList<>();
            for (String prefix : worker.arguments.all("peer")) {
                peers.add(PeerProcess.connect(Path.of(prefix), world.rank()));
            }
            for (String name : worker.arguments.all("case")) {
                long bytes = Long.parseLong(name.replace("-shared", ""));
                try (Buffer buffer = name.endsWith("-shared") ? world.allocate(bytes) : device.allocate(bytes);
                        Tensor tensor = half
                                ? buffer.tensor(DataType.BFLOAT16, bytes / Short.BYTES)
                                : buffer.tensor(DataType.FLOAT32, bytes / Float.BYTES)) {
                    AllReduceWork work = new AllReduceWork(world, tensor);
                    work.verifyDistinctElements();
                    Sampler sampler =
                            worker.sampler().amongRanks(world.rank(), slowest).add(name, work::batch, work::verifyAll);
                    peers.forEach(peer ->
                            sampler.addProcess(name + "@" + peer.name, calls -> peer.time(bytes + " " + calls)));
                    sampler.run();
                    work.verifyDistinctElements();
                }
            }
            for (PeerProcess peer : peers) {
                peer.close();
            }
        }
    }

    private void batch(int calls) throws Throwable {
        for (int call = 0; call < calls; call++) {
            rewriteAndSum();
        }
    }

    private void rewriteAndSum() throws Throwable {
        turn ^= 1;
        long _ = (long) MEMSET.invokeExact(data.address(), FIRST_BYTE + world.rank() + turn, data.byteSize());
        world.allReduce(tensor, ReduceOp.SUM);
        verify(count - 1, sums[turn]);
    }

    private void verifyAll() {
        verify(0, sums[turn]);
        long rest = data.byteSize() - Float.BYTES;
        Worker.verify(data.asSlice(0, rest).mismatch(data.asSlice(Float.BYTES)) < 0, "the sums differ");
    }

    /** Equal elements would hide a piece that went to the wrong place. */
    private void verifyDistinctElements() {
        for (long index = 0; index < count; index++) {
            float value = (float) (index % PERIOD + world.rank());
            if (half) {
                data.setAtIndex(JAVA_SHORT, index, (short) (Float.floatToRawIntBits(value) >>> Short.SIZE));
            } else {
                data.setAtIndex(JAVA_FLOAT, index, value);
            }
        }
        world.allReduce(tensor, ReduceOp.SUM);
        int ranks = world.size();
        int sumOfRanks = ranks * (ranks - 1) / 2;
        for (long index = 0; index < count; index++) {
            verify(index, (float) (index % PERIOD * ranks + sumOfRanks));
        }
    }

    private void verify(long index, float expected) {
        float actual = half
                ? Float.intBitsToFloat(data.getAtIndex(JAVA_SHORT, index) << Short.SIZE)
                : data.getAtIndex(JAVA_FLOAT, index);
        Worker.verify(Math.abs(actual - expected) <= expected * (half ? 4e-3f : 1e-6f), "an element of a sum");
    }
}
