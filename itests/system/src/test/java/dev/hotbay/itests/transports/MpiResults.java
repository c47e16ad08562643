package dev.hotbay.itests.transports;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.math.BigInteger;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Results that MPI itself gets wrong, or that depend on how Hotbay cuts a call into pieces. */
record MpiResults(Communicator world) {
    /** Several pieces of 1 KiB, and a short last one. */
    private static final int COUNT = 1003;

    void reducesAllValuesOfEveryIntegerType() {
        for (DataType type : List.of(
                DataType.INT8, DataType.UINT8, DataType.INT32, DataType.UINT32, DataType.INT64, DataType.UINT64)) {
            for (ReduceOp op : List.of(ReduceOp.SUM, ReduceOp.PRODUCT, ReduceOp.MIN, ReduceOp.MAX)) {
                byte[] expected = randomBytes(0, type);
                for (int rank = 1; rank < world.size(); rank++) {
                    combine(expected, randomBytes(rank, type), type, op);
                }
                try (Tensor tensor = world.device().allocate(type, COUNT)) {
                    tensor.write(randomBytes(world.rank(), type));
                    world.allReduce(tensor, op);
                    assertThat(tensor.toByteArray()).as("%s of %s", op, type).isEqualTo(expected);
                }
            }
        }
    }

    void agreesOnNan() {
        try (Tensor tensor = world.device().allocate(DataType.FLOAT32, 1)) {
            tensor.write(new float[] {world.rank() == 1 ? Float.NaN : 1});
            world.allReduce(tensor, ReduceOp.MAX);
            assertThat(tensor.toFloatArray()[0]).isNaN();
        }
    }

    void movesPiecesWhetherOrNotOthersWorkInPlace() {
        int rank = world.rank();
        int size = world.size();
        int rankSum = size * (size - 1) / 2;
        for (boolean inPlace : new boolean[] {rank % 2 == 0, rank % 2 == 1}) {
            withTensors(inPlace, (all, part) -> {
                fill(part, i -> rank * COUNT + i);
                world.allGather(part, all);
                expect(all, i -> i);

                fill(all, i -> i + rank);
                world.reduceScatter(all, part, ReduceOp.SUM);
                expect(part, i -> size * (rank * COUNT + i) + rankSum);

                fill(all, i -> -i);
                world.scatter(rank == 1 ? all : null, part, 1);
                expect(part, i -> -(rank * COUNT + i));

                fill(part, i -> 3 * (rank * COUNT + i));
                world.gather(part, rank == 0 ? all : null, 0);
                if (rank == 0) {
                    expect(all, i -> 3 * i);
                }
            });
            try (Tensor input = world.device().allocate(DataType.INT32, (long) size * COUNT);
                    Tensor apart = world.device().allocate(DataType.INT32, (long) size * COUNT)) {
                Tensor result = inPlace ? input : apart;
                fill(input, i -> 10 * i + rank);
                world.allToAll(input, result);
                expect(result, i -> 10 * (rank * COUNT + i % COUNT) + i / COUNT);

                fill(input, i -> i + rank);
                world.allReduce(input, result, ReduceOp.SUM);
                expect(result, i -> size * i + rankSum);

                fill(input, i -> i + rank);
                world.group(calls -> {
                    calls.send(input, (rank + 1) % size);
                    calls.receive(apart, (rank + size - 1) % size);
                });
                expect(apart, i -> i + (rank + size - 1) % size);
            }
        }
    }

    void refusesAShortMessage() {
        try (Tensor tensor = world.device().allocate(DataType.INT32, world.rank() == 0 ? 4 : 8)) {
            if (world.rank() == 0) {
                world.send(tensor, 1);
            } else if (world.rank() == 1) {
                assertThatThrownBy(() -> world.receive(tensor, 0))
                        .hasMessageContaining("Rank 0 sent 16 bytes, but this rank expected 32");
            }
        }
    }

    private void withTensors(boolean inPlace, BiConsumer<Tensor, Tensor> allAndPart) {
        long start = (long) world.rank() * COUNT;
        try (Tensor all = world.device().allocate(DataType.INT32, (long) world.size() * COUNT);
                Tensor part = inPlace
                        ? all.slice(0, start, start + COUNT)
                        : world.device().allocate(DataType.INT32, COUNT)) {
            allAndPart.accept(all, part);
        }
    }

    private static void fill(Tensor tensor, IntUnaryOperator value) {
        tensor.write(values(tensor, value));
    }

    private static void expect(Tensor tensor, IntUnaryOperator value) {
        assertThat(tensor.toIntArray()).isEqualTo(values(tensor, value));
    }

    private static int[] values(Tensor tensor, IntUnaryOperator value) {
        return IntStream.range(0, (int) tensor.shape()[0]).map(value).toArray();
    }

    private static byte[] randomBytes(int rank, DataType type) {
        byte[] bytes = new byte[(int) type.byteSize(COUNT)];
        new Random(rank).nextBytes(bytes);
        return bytes;
    }

    private static void combine(byte[] into, byte[] other, DataType type, ReduceOp op) {
        int width = (int) type.byteSize(1);
        for (int at = 0; at < into.length; at += width) {
            BigInteger a = element(into, at, type);
            BigInteger b = element(other, at, type);
            BigInteger result = switch (op) {
                case SUM -> a.add(b);
                case PRODUCT -> a.multiply(b);
                case MIN -> a.min(b);
                default -> a.max(b);
            };
            for (int i = 0; i < width; i++) {
                into[at + i] = result.shiftRight(Byte.SIZE * i).byteValue();
            }
        }
    }

    private static BigInteger element(byte[] littleEndian, int at, DataType type) {
        byte[] bigEndian = new byte[(int) type.byteSize(1)];
        for (int i = 0; i < bigEndian.length; i++) {
            bigEndian[bigEndian.length - 1 - i] = littleEndian[at + i];
        }
        return type.name().startsWith("u") ? new BigInteger(1, bigEndian) : new BigInteger(bigEndian);
    }
}
