package dev.hotbay.collective.internal;

import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.shm.internal.ShmProvider;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** A process that holds some of a communicator's ranks, and all-reduces on them for so many rounds. */
final class RankProcess {
    private static final int[] COUNTS = {2, 3000, 100_000};

    private RankProcess() {}

    /** Takes the name, the size, the ranks with commas between, and the rounds. */
    public static void main(String[] arguments) throws Exception {
        Map<String, String> settings = Map.of("fallback", System.getProperty("fallback", "true"));
        try (Ranks ranks = new Ranks(settings, new ShmProvider(Map.of("folder", System.getProperty("folder", ""))))) {
            Ranks.inThreads(List.of(arguments[2].split(",")), number -> {
                Communicator rank = ranks.open(arguments[0], Integer.parseInt(number), Integer.parseInt(arguments[1]));
                System.out.println("formed " + rank.route());
                allReduce(ranks, rank, Long.parseLong(arguments[3]), new AtomicLong());
                return rank;
            });
        }
    }

    /** Checks every result, on ordinary and shared memory in turn. The values change with the round. */
    static void allReduce(Ranks ranks, Communicator rank, long rounds, AtomicLong done) {
        List<Buffer> buffers = List.of(ranks.own(rank.allocate(400_000)), ranks.own(ranks.device.allocate(400_000)));
        for (long round = 0; round < rounds; round = done.incrementAndGet()) {
            try (Tensor data = buffers.get((int) (round % 2)).tensor(DataType.UINT8, 4L * COUNTS[(int) (round % 3)])) {
                data.fill((byte) (round + rank.rank()));
                rank.allReduce(data, ReduceOp.SUM);
                byte[] expected = new byte[(int) data.byteSize()];
                Arrays.fill(expected, (byte) (rank.size() * round + rank.size() * (rank.size() - 1) / 2));
                if (!Arrays.equals(data.toByteArray(), expected)) {
                    throw new AssertionError("A wrong result was taken as right in round " + round);
                }
            }
        }
    }
}
