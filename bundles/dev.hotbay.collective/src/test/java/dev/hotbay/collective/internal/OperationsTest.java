package dev.hotbay.collective.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Operations;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.shm.internal.ShmProvider;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every operation, type and reduction on random bits, against a plain reference. {@code -Dhotbay.seed} varies it. */
class OperationsTest {
    private static final long SEED = Long.getLong("hotbay.seed", 6);
    private static final List<DataType> TYPES = Stream.of(
                    "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64".split(" "))
            .map(DataType::of)
            .toList();
    /** In bytes: around a cache line's payload, a vector, a block, the one-step limit, a piece and a slot. */
    private static final int[] SHORT = {0, 8, 48, 56, 64, 136, 1032, 2056};

    private static final int[] LONG = {8_200, 32_768, 32_776, 65_544, 131_080, 270_008};
    private static final Set<Operation> BASIC =
            Set.of(Operation.ALL_GATHER, Operation.BROADCAST, Operation.SEND, Operation.RECEIVE);

    @ParameterizedTest
    @CsvSource({
        "vector,1",
        "vector,2",
        "vector,3",
        "vector,4",
        "vector,5",
        "scalar,2",
        "scalar,3",
        "library,2",
        "library,3",
        "vendor,2",
        "vendor,3"
    })
    void matchTheReference(String transport, int size) throws Exception {
        CollectiveProvider provider = switch (transport) {
            case "library" -> Imitation.ofLibrary(call -> !call.operation().reduces());
            case "vendor" -> Imitation.ofVendor(call -> BASIC.contains(call.operation()));
            default -> new ShmProvider(Map.of("vector", transport.equals("vector")));
        };
        List<Example> examples = examples(new Random(SEED + size), size);
        try (Ranks ranks = new Ranks(Map.of(), provider)) {
            Ranks.all(ranks.form(size), rank -> {
                assertThat(rank.route().vectorized()).isEqualTo(transport.equals("vector") && size > 1);
                DeviceStream stream = ranks.own(ranks.device.newStream());
                try {
                    examples.forEach(example -> example.run(rank, stream));
                } finally {
                    rank.close();
                }
            });
        }
    }

    private static List<Example> examples(Random random, int size) {
        List<Example> examples = new ArrayList<>();
        for (Operation operation : Operation.values()) {
            for (DataType type : TYPES) {
                for (ReduceOp op : operation.reduces() ? ReduceOp.values() : new ReduceOp[] {ReduceOp.SUM}) {
                    examples.add(
                            Example.random(random, size, operation, type, op, SHORT[random.nextInt(SHORT.length)]));
                }
            }
            for (int bytes : LONG) {
                DataType type = TYPES.get(2 + random.nextInt(TYPES.size() - 2));
                ReduceOp op = ReduceOp.values()[random.nextInt(ReduceOp.values().length)];
                examples.add(Example.random(random, size, operation, type, op, bytes));
            }
        }
        Collections.shuffle(examples, random);
        return examples;
    }

    private record Example(
            Operation operation,
            DataType type,
            ReduceOp op,
            int bytes,
            int root,
            boolean inPlace,
            boolean queued,
            boolean shared,
            List<byte[]> inputs,
            byte[] reduced) {
        static Example random(Random random, int size, Operation operation, DataType type, ReduceOp op, int about) {
            int bytes = about == 0 ? 0 : about - random.nextInt(2) * type.bits() / 8;
            List<byte[]> inputs = new ArrayList<>();
            for (int rank = 0; rank < size; rank++) {
                inputs.add(new byte[sendsAll(operation) ? bytes * size : bytes]);
                random.nextBytes(inputs.getLast());
            }
            byte[] reduced =
                    operation.reduces() && size > 1 ? PlainReference.reduce(type, op, inputs) : inputs.getFirst();
            return new Example(
                    operation,
                    type,
                    op,
                    bytes,
                    random.nextInt(size),
                    random.nextBoolean(),
                    random.nextInt(4) == 0,
                    bytes > 8000 && random.nextBoolean(),
                    inputs,
                    reduced);
        }

        static boolean sendsAll(Operation operation) {
            return Set.of(Operation.REDUCE_SCATTER, Operation.SCATTER, Operation.ALL_TO_ALL)
                    .contains(operation);
        }

        /** Lays input and result out in one buffer, and checks all of it, so that a stray write shows too. */
        void run(Communicator rank, DeviceStream stream) {
            byte[] input = inputs.get(rank.rank());
            byte[] expected = expected(rank.rank());
            boolean receivesAll = Set.of(Operation.ALL_GATHER, Operation.GATHER, Operation.ALL_TO_ALL)
                    .contains(operation);
            int resultBytes = receivesAll ? bytes * rank.size() : bytes;
            int own = rank.rank() * bytes;
            boolean overlaid = operation == Operation.BROADCAST || (inPlace && !operation.isPointToPoint());
            int sendAt = 8 + (overlaid && resultBytes > input.length ? own : 0);
            int receiveAt = 8 + (!overlaid ? input.length + 8 : input.length > resultBytes ? own : 0);
            byte[] image = new byte[input.length + resultBytes + 24];
            System.arraycopy(input, 0, image, sendAt, input.length);
            try (Buffer memory =
                            shared ? rank.allocate(image.length) : rank.device().allocate(image.length);
                    Tensor send = memory.tensor(sendAt, Layout.dense(type, input.length * 8L / type.bits()));
                    Tensor receive = memory.tensor(receiveAt, Layout.dense(type, resultBytes * 8L / type.bits()))) {
                memory.write(image);
                Consumer<Operations> call = calls -> call(calls, rank, send, receive);
                if (queued) {
                    rank.group(stream, call).await();
                } else if (operation.isPointToPoint()) {
                    rank.group(call);
                } else {
                    call.accept(rank);
                }
                System.arraycopy(expected, 0, image, receiveAt, expected.length);
                assertThat(Arrays.mismatch(memory.toByteArray(), image))
                        .as("the first wrong byte on rank %d in %s", rank.rank(), this)
                        .isEqualTo(-1);
            }
        }

        private void call(Operations calls, Communicator rank, Tensor send, Tensor receive) {
            switch (operation) {
                case ALL_REDUCE -> calls.allReduce(send, receive, op);
                case REDUCE -> calls.reduce(send, receive, op, root);
                case BROADCAST -> calls.broadcast(send, root);
                case ALL_GATHER -> calls.allGather(send, receive);
                case REDUCE_SCATTER -> calls.reduceScatter(send, receive, op);
                case GATHER -> calls.gather(send, receive, root);
                case SCATTER -> calls.scatter(send, receive, root);
                case ALL_TO_ALL -> calls.allToAll(send, receive);
                case BARRIER -> calls.barrier();
                case SEND, RECEIVE -> {
                    calls.receive(receive, Math.floorMod(rank.rank() - root, rank.size()));
                    calls.send(send, (rank.rank() + root) % rank.size());
                }
            }
        }

        private byte[] expected(int rank) {
            return switch (operation) {
                case ALL_REDUCE -> reduced;
                case REDUCE -> rank == root ? reduced : new byte[0];
                case BROADCAST -> inputs.get(root);
                case ALL_GATHER -> partOfEach(0);
                case REDUCE_SCATTER -> part(reduced, rank);
                case GATHER -> rank == root ? partOfEach(0) : new byte[0];
                case SCATTER -> part(inputs.get(root), rank);
                case ALL_TO_ALL -> partOfEach(rank);
                case BARRIER -> new byte[0];
                case SEND, RECEIVE -> inputs.get(Math.floorMod(rank - root, inputs.size()));
            };
        }

        private byte[] part(byte[] whole, int index) {
            return Arrays.copyOfRange(whole, index * bytes, (index + 1) * bytes);
        }

        private byte[] partOfEach(int index) {
            ByteArrayOutputStream all = new ByteArrayOutputStream();
            inputs.forEach(input -> all.writeBytes(part(input, index)));
            return all.toByteArray();
        }
    }
}
