package dev.hotbay.conformance.internal;

import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Communicator.Route;
import dev.hotbay.collective.Membership;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;

/**
 * Runs one rank's part of a check for every rank. Under a launcher this process is one rank of the world, so the same
 * checks run over MPI; otherwise the ranks are threads, each on an accelerator of its own as far as there are any.
 */
final class Team {
    private static final int MOST_RANKS = 3;

    private Team() {}

    /** The world, or else as many ranks as can use the device's best transport. */
    static void best(Trial trial, Consumer<Rank> part) throws Exception {
        Collectives collectives = trial.service(Collectives.class);
        if (collectives.size() > 1) {
            run(trial, collectives, trial.device(), Membership.world(), part);
        } else {
            threads(trial, separateDevices(trial), part);
        }
    }

    /** The device under test for each rank if it is the host; else it and others of its kind. */
    static List<Device> separateDevices(Trial trial) {
        Device own = trial.device();
        if (own.isHost()) {
            return Collections.nCopies(MOST_RANKS, own);
        }
        Stream<Device> others = trial.service(Devices.class).list().stream()
                .filter(other -> other.kind().equals(own.kind()) && !other.equals(own))
                .map(other -> other.in(own.scope()));
        return Stream.concat(Stream.of(own), others).limit(MOST_RANKS).toList();
    }

    static void threads(Trial trial, List<Device> devices, Consumer<Rank> part) throws Exception {
        String name = UUID.randomUUID().toString();
        threads(trial, devices, rank -> Membership.named(name, rank, devices.size()), part);
    }

    static void threads(Trial trial, List<Device> devices, IntFunction<Membership> membership, Consumer<Rank> part)
            throws Exception {
        Collectives collectives = trial.service(Collectives.class);
        if (collectives.size() > 1) {
            throw new Trial.Skipped("It makes ranks of its own, and this process is already one of several.");
        }
        AtomicReference<Throwable> first = new AtomicReference<>();
        try (ExecutorService pool = Executors.newThreadPerTaskExecutor(PlatformThreads.factory("hotbay-verify-rank"))) {
            for (int i = 0; i < devices.size(); i++) {
                Device device = devices.get(i);
                Membership own = membership.apply(i);
                pool.execute(() -> {
                    try {
                        run(trial, collectives, device, own, part);
                    } catch (RuntimeException | AssertionError e) {
                        first.compareAndSet(null, e);
                    }
                });
            }
        }
        switch (first.get()) {
            case RuntimeException failure -> throw failure;
            case Error failure -> throw failure;
            case null, default -> {}
        }
    }

    private static void run(
            Trial trial, Collectives collectives, Device device, Membership membership, Consumer<Rank> part) {
        // Ranks of a world may reach this check far apart in time.
        Duration patience = Trial.PATIENCE.multipliedBy(membership.isWorld() ? 5 : 2);
        Communicator communicator = trial.own(collectives.open(device, membership.withTimeout(patience)));
        Route route = communicator.route();
        trial.route("%s with %s%s"
                .formatted(
                        route.transport(),
                        communicator.size() == 1 ? "1 rank" : communicator.size() + " ranks",
                        route.staged() ? ", staged through the host" : ""));
        part.accept(new Rank(trial, communicator));
    }

    /** One rank's tools. Its tensors hold small whole numbers, which every type can hold exactly. */
    record Rank(Trial trial, Communicator communicator) {
        int number() {
            return communicator.rank();
        }

        int size() {
            return communicator.size();
        }

        /** The same rank in a group that was split off, which closes with the trial. */
        Rank of(Communicator group) {
            return new Rank(trial, trial.own(group));
        }

        /** Whether a vendor's library moves the data. */
        boolean onVendor() {
            Route route = communicator.route();
            return !communicator.device().isHost()
                    && !route.staged()
                    && !route.transport().equals("local");
        }

        DeviceStream stream() {
            return trial.own(communicator.device().newStream());
        }

        Tensor ints(int count, IntUnaryOperator value) {
            return tensor(DataType.INT32, count, value);
        }

        Tensor tensor(DataType type, int count, IntUnaryOperator value) {
            Tensor tensor = trial.own(communicator.device().allocate(type, count));
            tensor.write(encode(type, count, value));
            return tensor;
        }

        /** The rank's own part of a tensor that has one for each rank. */
        Tensor ownPart(Tensor whole) {
            long part = whole.shape()[0] / size();
            return trial.own(whole.slice(0, number() * part, (number() + 1) * part));
        }

        void expect(String what, Tensor tensor, IntUnaryOperator value) {
            expectWithin(0, what, tensor, value);
        }

        /** Compares element by element, and allows each to be off by this fraction of its value. */
        void expectWithin(double tolerance, String what, Tensor tensor, IntUnaryOperator value) {
            DataType type = tensor.dataType();
            int count = (int) tensor.shape()[0];
            ByteBuffer wanted = ByteBuffer.wrap(encode(type, count, value)).order(ByteOrder.nativeOrder());
            ByteBuffer found = ByteBuffer.wrap(tensor.toByteArray()).order(ByteOrder.nativeOrder());
            if (wanted.equals(found)) {
                return;
            }
            for (int i = 0; i < count; i++) {
                Number expected = decode(type, wanted);
                Number actual = decode(type, found);
                double error = Math.abs(expected.doubleValue() - actual.doubleValue());
                if (!(error <= tolerance * Math.abs(expected.doubleValue()))) {
                    throw Expect.mismatch(what + " on rank " + number() + " of " + size(), i, expected, actual);
                }
            }
        }

        private static Number decode(DataType type, ByteBuffer bytes) {
            return switch (type.name()) {
                case "int8" -> (int) bytes.get();
                case "uint8" -> Byte.toUnsignedInt(bytes.get());
                case "int32", "uint32" -> bytes.getInt();
                case "int64", "uint64" -> bytes.getLong();
                case "float16" -> Float.float16ToFloat(bytes.getShort());
                case "bfloat16" -> Float.intBitsToFloat(bytes.getShort() << 16);
                case "float32" -> bytes.getFloat();
                default -> bytes.getDouble();
            };
        }

        static byte[] encode(DataType type, int count, IntUnaryOperator value) {
            ByteBuffer bytes = ByteBuffer.allocate((int) type.byteSize(count)).order(ByteOrder.nativeOrder());
            String name = type.name();
            for (int i = 0; i < count; i++) {
                int number = value.applyAsInt(i);
                switch (name) {
                    case "int8", "uint8" -> bytes.put((byte) number);
                    case "int32", "uint32" -> bytes.putInt(number);
                    case "int64", "uint64" -> bytes.putLong(number);
                    case "float16" -> bytes.putShort(Float.floatToFloat16((float) number));
                    case "bfloat16" -> bytes.putShort((short) (Float.floatToIntBits((float) number) >>> 16));
                    case "float32" -> bytes.putFloat((float) number);
                    default -> bytes.putDouble(number);
                }
            }
            return bytes.array();
        }
    }
}
