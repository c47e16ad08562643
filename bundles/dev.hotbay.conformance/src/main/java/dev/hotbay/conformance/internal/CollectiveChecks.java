package dev.hotbay.conformance.internal;

import static dev.hotbay.conformance.internal.Expect.expect;
import static dev.hotbay.conformance.internal.Expect.expectEqual;
import static dev.hotbay.conformance.internal.Expect.expectThrows;

import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Communicator.Route;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.conformance.internal.Team.Rank;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Capture;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Graph;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntBinaryOperator;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

/** Every collective gives the right result, on whichever transport serves the device. */
final class CollectiveChecks {
    /** Nothing, less than a vector, and more than one round of a transport's buffers. */
    private static final int[] COUNTS = {0, 3, 70_001};

    private static final List<DataType> REDUCIBLE = List.of(
            DataType.INT8,
            DataType.UINT8,
            DataType.INT32,
            DataType.UINT32,
            DataType.INT64,
            DataType.UINT64,
            DataType.FLOAT16,
            DataType.BFLOAT16,
            DataType.FLOAT32,
            DataType.FLOAT64);

    private CollectiveChecks() {}

    static List<Check> all() {
        return List.of(
                atEachCount("all-reduce", CollectiveChecks::allReduce),
                atEachCount("reduce", CollectiveChecks::reduce),
                atEachCount("broadcast", CollectiveChecks::broadcast),
                atEachCount("all-gather", CollectiveChecks::allGather),
                atEachCount("reduce-scatter", CollectiveChecks::reduceScatter),
                atEachCount("gather-and-scatter", CollectiveChecks::gatherAndScatter),
                atEachCount("all-to-all", CollectiveChecks::allToAll),
                atEachCount("send-and-receive-in-a-group", CollectiveChecks::ring),
                together("every-type-and-reduction", CollectiveChecks::everyReduction),
                together("integer-average-truncates", CollectiveChecks::integerAverage),
                together("calls-keep-their-order-across-streams", CollectiveChecks::order),
                together("shared-buffers", CollectiveChecks::sharedBuffers),
                together("split-into-groups", CollectiveChecks::split),
                together("bad-arguments-do-no-harm", CollectiveChecks::badArguments),
                together("captured-or-refused", CollectiveChecks::capture),
                Check.of("collective.ranks-can-share-a-device", CollectiveChecks::sharedDevice),
                Check.of("collective.formed-from-a-carried-id", CollectiveChecks::carriedId));
    }

    private static Check together(String name, Consumer<Rank> part) {
        return Check.of("collective." + name, trial -> Team.best(trial, part));
    }

    private static Check atEachCount(String name, ObjIntConsumer<Rank> part) {
        return together(name, rank -> Arrays.stream(COUNTS).forEach(count -> part.accept(rank, count)));
    }

    /** Differs from rank to rank and from element to element. */
    private static int value(int rank, int index) {
        return index * 31 + rank * 7 + 1;
    }

    private static int sum(Rank rank, int index) {
        return IntStream.range(0, rank.size()).map(peer -> value(peer, index)).sum();
    }

    private static Tensor own(Rank rank, int count) {
        return rank.ints(count, i -> value(rank.number(), i));
    }

    private static Tensor blank(Rank rank, int count) {
        return rank.ints(count, _ -> -1);
    }

    private static void allReduce(Rank rank, int count) {
        Tensor input = own(rank, count);
        Tensor result = blank(rank, count);
        rank.communicator().allReduce(input, result, ReduceOp.SUM);
        rank.expect("An all-reduce", result, i -> sum(rank, i));
        rank.communicator().allReduce(input, ReduceOp.SUM, rank.stream()).await();
        rank.expect("An all-reduce in place", input, i -> sum(rank, i));
    }

    private static void reduce(Rank rank, int count) {
        int root = rank.size() - 1;
        Tensor data = own(rank, count);
        rank.communicator().reduce(data, data, ReduceOp.SUM, root);
        rank.expect("A reduce", data, i -> rank.number() == root ? sum(rank, i) : value(rank.number(), i));
    }

    private static void broadcast(Rank rank, int count) {
        for (int root : new int[] {0, rank.size() - 1}) {
            Tensor data = own(rank, count);
            rank.communicator().broadcast(data, root);
            rank.expect("A broadcast", data, i -> value(root, i));
        }
    }

    private static void allGather(Rank rank, int count) {
        Tensor all = blank(rank, count * rank.size());
        rank.communicator().allGather(own(rank, count), all);
        rank.expect("An all-gather", all, i -> value(i / count, i % count));
        Tensor inPlace = own(rank, count * rank.size());
        rank.communicator().allGather(rank.ownPart(inPlace), inPlace);
        rank.expect("An all-gather in place", inPlace, i -> value(i / count, i));
    }

    private static void reduceScatter(Rank rank, int count) {
        Tensor all = own(rank, count * rank.size());
        for (Tensor part : List.of(blank(rank, count), rank.ownPart(all))) {
            rank.communicator().reduceScatter(all, part, ReduceOp.SUM);
            rank.expect("A reduce-scatter", part, i -> sum(rank, rank.number() * count + i));
        }
    }

    private static void gatherAndScatter(Rank rank, int count) {
        int root = rank.size() - 1;
        Tensor all = rank.number() == root ? blank(rank, count * rank.size()) : null;
        rank.communicator().gather(own(rank, count), all, root);
        if (all != null) {
            rank.expect("A gather", all, i -> value(i / count, i % count));
        }
        Tensor part = blank(rank, count);
        rank.communicator().scatter(all, part, root);
        rank.expect("A scatter", part, i -> value(rank.number(), i));
    }

    private static void allToAll(Rank rank, int count) {
        Tensor input = own(rank, count * rank.size());
        for (Tensor result : List.of(blank(rank, count * rank.size()), input)) {
            rank.communicator().allToAll(input, result);
            rank.expect("An all-to-all", result, i -> value(i / count, rank.number() * count + i % count));
        }
    }

    private static void ring(Rank rank, int count) {
        int previous = (rank.number() + rank.size() - 1) % rank.size();
        Tensor sent = own(rank, count);
        Tensor received = blank(rank, count);
        rank.communicator().group(calls -> {
            calls.send(sent, (rank.number() + 1) % rank.size());
            calls.receive(received, previous);
        });
        rank.expect("A receive", received, i -> value(previous, i));
    }

    private static void everyReduction(Rank rank) {
        for (DataType type : REDUCIBLE) {
            for (ReduceOp op : ReduceOp.values()) {
                int sign = type.name().startsWith("u") ? 1 : -1;
                // Two ranks have values of their own, which keeps any sum or product small, and any average whole.
                IntBinaryOperator input = (peer, i) -> op == ReduceOp.AVG
                        ? sign * (peer == 0 ? i % 2 * rank.size() : 0)
                        : peer < 2 ? ((i >> (2 * peer)) % 4 + 1) * (peer == 0 ? sign : 1) : 1;
                Tensor data = rank.tensor(type, 67, i -> input.applyAsInt(rank.number(), i));
                rank.communicator().allReduce(data, op);
                rank.expectWithin(op == ReduceOp.AVG ? averageError(type) : 0, op + " of " + type, data, i -> {
                    IntStream inputs = IntStream.range(0, rank.size()).map(peer -> input.applyAsInt(peer, i));
                    return switch (op) {
                        case SUM -> inputs.sum();
                        case PRODUCT -> inputs.reduce(1, (a, b) -> a * b);
                        case MIN -> inputs.min().orElseThrow();
                        case MAX -> inputs.max().orElseThrow();
                        case AVG -> inputs.sum() / rank.size();
                    };
                });
            }
        }
    }

    /** NCCL multiplies by 1/n rounded to the type, so the factor and the product may each be half a unit off. */
    private static double averageError(DataType type) {
        return switch (type.name()) {
            case "bfloat16" -> 0x1p-7;
            case "float16" -> 0x1p-10;
            case "float32" -> 0x1p-23;
            case "float64" -> 0x1p-52;
            default -> 0;
        };
    }

    private static void integerAverage(Rank rank) {
        int[][] inputs = {{4, 3, -3}, {8, 4, -4}};
        Tensor data = rank.ints(3, i -> inputs[rank.number() % 2][i]);
        rank.communicator().allReduce(data, ReduceOp.AVG);
        rank.expect(
                "An integer average",
                data,
                i -> IntStream.range(0, rank.size())
                                .map(peer -> inputs[peer % 2][i])
                                .sum()
                        / rank.size());
    }

    /** Only rank 0's first stream is held up, so the calls would cross if they ran as their streams allow. */
    private static void order(Rank rank) {
        DeviceStream slow = rank.stream();
        Tensor first = own(rank, 5);
        Tensor second = rank.ints(5, _ -> 1);
        Runnable resume = rank.number() == 0 ? rank.trial().stall(slow) : () -> {};
        rank.communicator().allReduce(first, ReduceOp.SUM, slow);
        rank.communicator().allReduce(second, ReduceOp.SUM, rank.stream());
        resume.run();
        rank.communicator().barrier();
        rank.expect("The first call", first, i -> sum(rank, i));
        rank.expect("The second call", second, _ -> rank.size());
    }

    private static void sharedBuffers(Rank rank) {
        int count = COUNTS[2];
        try (Buffer buffer = rank.communicator().allocate((long) count * Integer.BYTES);
                Tensor data = buffer.tensor(DataType.INT32, count)) {
            own(rank, count).copyTo(data);
            rank.communicator().allReduce(data, ReduceOp.SUM);
            rank.communicator().close();
            rank.expect("An all-reduce of shared buffers", data, i -> sum(rank, i));
        }
    }

    /** Reverses all ranks, then splits those again without their first, and closes both parents before the last use. */
    private static void split(Rank rank) {
        int last = rank.size() - 1;
        Rank reversed = rank.of(Objects.requireNonNull(rank.communicator().split(5, -rank.number())));
        expectEqual("The rank in a reversed group", last - rank.number(), reversed.number());
        expectEqual(
                "The transport of a group of all ranks",
                rank.communicator().route().transport(),
                reversed.communicator().route().transport());
        Communicator rest = reversed.communicator().split(reversed.number() == 0 ? Communicator.NO_COLOR : 0, 0);
        expectEqual("Whether a rank has a group", reversed.number() != 0, rest != null);
        allReduce(reversed, 3);
        allReduce(rank, 3);
        rank.communicator().close();
        reversed.communicator().close();
        if (rest != null) {
            Rank inner = rank.of(rest);
            Tensor members = blank(inner, last);
            rest.allGather(inner.ints(1, _ -> rank.number()), members);
            inner.expect("The members of a nested group", members, i -> last - 1 - i);
        }
    }

    private static void badArguments(Rank rank) {
        Communicator communicator = rank.communicator();
        Tensor data = own(rank, 6);
        try (Buffer bytes = data.asBuffer();
                Tensor stepped = bytes.tensor(0, Layout.strided(DataType.INT32, new long[] {3}, new long[] {2}));
                Tensor readOnly = data.asReadOnly()) {
            Class<IllegalArgumentException> refusal = IllegalArgumentException.class;
            expectThrows("A strided tensor", refusal, () -> communicator.allReduce(stepped, ReduceOp.SUM));
            expectThrows("A read-only tensor", refusal, () -> communicator.allReduce(readOnly, ReduceOp.SUM));
            expectThrows("A short result", refusal, () -> communicator.allGather(data, blank(rank, 5)));
            expectThrows("A missing root", refusal, () -> communicator.broadcast(data, rank.size()));
        }
        communicator.allReduce(data, ReduceOp.SUM);
        rank.expect("An all-reduce after refusals", data, i -> sum(rank, i));
    }

    private static void capture(Rank rank) {
        DeviceStream stream = rank.stream();
        Tensor input = own(rank, 5);
        Tensor result = blank(rank, 5);
        Runnable call = () -> rank.communicator().allReduce(input, result, ReduceOp.SUM, stream);
        boolean capturable = rank.onVendor() || rank.size() == 1;
        Graph graph;
        try (Capture capture = stream.beginCapture()) {
            stream.fill(result, (byte) 0);
            if (capturable) {
                call.run();
            } else {
                expectThrows("Capturing a host transport", IllegalStateException.class, call);
            }
            graph = rank.trial().own(capture.end());
        }
        rank.communicator().barrier();
        rank.communicator().close();
        graph.replay(stream).await();
        rank.expect("A replay", result, i -> capturable ? sum(rank, i) : 0);
    }

    private static void sharedDevice(Trial trial) throws Exception {
        Team.threads(trial, Collections.nCopies(2, trial.device()), rank -> {
            Route route = rank.communicator().route();
            expectEqual("Staged", !trial.device().isHost(), route.staged());
            expect(!route.staged() || route.reason().contains("share one device"), "The reason is: " + route.reason());
            for (int count : COUNTS) {
                allReduce(rank, count);
                reduce(rank, count);
                broadcast(rank, count);
                allGather(rank, count);
                reduceScatter(rank, count);
                gatherAndScatter(rank, count);
                allToAll(rank, count);
                ring(rank, count);
            }
        });
    }

    private static void carriedId(Trial trial) throws Exception {
        List<Device> devices = Team.separateDevices(trial);
        byte[] id = trial.service(Collectives.class).newId(trial.device());
        Team.threads(trial, devices, number -> Membership.byId(id, number, devices.size()), rank -> allReduce(rank, 3));
    }
}
