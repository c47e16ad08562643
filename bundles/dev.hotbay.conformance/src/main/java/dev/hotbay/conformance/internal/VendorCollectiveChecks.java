package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;

import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.conformance.internal.Team.Rank;
import dev.hotbay.core.Completion;
import dev.hotbay.device.Capture;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Tensor;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * What only NCCL, RCCL or HCCL can pass. Each call is out of place, so that even a single rank's result has been moved
 * by the library. Where the work would go by {@code local} or through the host, these are skipped.
 */
final class VendorCollectiveChecks {
    private static final int COUNT = 70_001;

    private VendorCollectiveChecks() {}

    static List<Check> all() {
        return List.of(
                onVendor("reduces-device-memory", VendorCollectiveChecks::reduces),
                onVendor("queues-behind-pending-work", VendorCollectiveChecks::queues),
                onVendor("replays-with-new-data", VendorCollectiveChecks::replays));
    }

    private static Check onVendor(String name, Consumer<Rank> part) {
        return Check.of(
                "collective.vendor-" + name,
                trial -> Team.best(trial, rank -> {
                    if (!rank.onVendor()) {
                        throw new Trial.Skipped("No vendor's library carries the work. "
                                + rank.communicator().route().reason());
                    }
                    part.accept(rank);
                }));
    }

    private static int sum(Rank rank, int index) {
        return IntStream.range(0, rank.size()).map(peer -> index + peer).sum();
    }

    private static void reduces(Rank rank) {
        Tensor result = rank.ints(COUNT, _ -> -1);
        rank.communicator().allReduce(rank.ints(COUNT, i -> i + rank.number()), result, ReduceOp.SUM);
        rank.expect("An all-reduce", result, i -> sum(rank, i));
    }

    /** The input is written behind a backlog. All ranks must make the same calls, so they agree on when to stop. */
    private static void queues(Rank rank) {
        Communicator communicator = rank.communicator();
        DeviceStream stream = rank.stream();
        var backlog = new Backlog(rank.trial(), communicator.device());
        Tensor values = rank.ints(COUNT, i -> i + rank.number());
        Tensor input = rank.ints(COUNT, _ -> 0);
        Tensor result = rank.ints(COUNT, _ -> 0);
        Tensor vote = rank.ints(1, _ -> 0);
        // The first call may block while the library connects.
        communicator.allReduce(input, result, ReduceOp.SUM, stream).await();
        Backlog.lengthen(copies -> {
            input.fill((byte) 0);
            result.fill((byte) 0);
            Witness work = backlog.queue(stream, copies);
            stream.copy(values, input);
            Completion call = communicator.allReduce(input, result, ReduceOp.SUM, stream);
            boolean pending = work.isPending();
            call.await();
            expect(work.hasArrived(), "An all-reduce ended while earlier copies on its stream were still pending.");
            rank.expect("An all-reduce behind pending work", result, i -> sum(rank, i));
            vote.write(new int[] {pending ? 1 : 0});
            communicator.allReduce(vote, ReduceOp.MAX);
            return vote.toIntArray()[0] == 1;
        });
    }

    private static void replays(Rank rank) {
        DeviceStream stream = rank.stream();
        Tensor input = rank.ints(COUNT, _ -> 1);
        Tensor result = rank.ints(COUNT, _ -> 0);
        rank.communicator().allReduce(input, result, ReduceOp.SUM, stream).await();
        result.fill((byte) 0);
        Graph graph;
        try (Capture capture = stream.beginCapture()) {
            rank.communicator().allReduce(input, result, ReduceOp.SUM, stream);
            graph = rank.trial().own(capture.end());
        }
        rank.communicator().barrier();
        rank.expect("The result of an all-reduce that was only captured", result, _ -> 0);
        for (int replay = 1; replay <= 3; replay++) {
            int shift = replay * 1000;
            rank.ints(COUNT, i -> i + shift + rank.number()).copyTo(input);
            graph.replay(stream).await();
            rank.expect("Replay " + replay + " of an all-reduce", result, i -> sum(rank, i + shift));
        }
    }
}
