package dev.hotbay.itests.transports;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.Hotbay;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.device.CacheStats;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Live;
import dev.hotbay.itests.Command;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Two processes, in which each vendor's emulator shows what it was given. */
class ZeroCopyTest {
    private static final int COUNT = 4096;

    @Test
    void everyVendorGetsTheTensorsOwnAddressWithNoCopyAndNoAllocation() {
        Support.emulating(Emulator.values());
        String job = UUID.randomUUID().toString();
        try (Command.Running first = rank(job, 0).start();
                Command.Running second = rank(job, 1).start()) {
            first.await(
                    "either rank's end",
                    () -> !first.process().isAlive() || !second.process().isAlive());
            (first.process().isAlive() ? second : first).await().succeeds();
            assertThat(first.await().succeeds().out().lines()).containsExactly("nccl", "rccl", "hccl");
            assertThat(second.await().succeeds().out().lines()).containsExactly("nccl", "rccl", "hccl");
        }
    }

    private static Command rank(String job, int rank) {
        return Support.command(Support.java(ZeroCopyTest.class), List.of(job, rank));
    }

    public static void main(String[] arguments) {
        int rank = Integer.parseInt(arguments[1]);
        try (Hotbay hotbay = Hotbay.start(Support.emulating(Emulator.values()))) {
            for (Emulator vendor : Emulator.values()) {
                Device device = hotbay.service(Devices.class).get(vendor.kind() + ":" + rank);
                Membership members =
                        Membership.named(arguments[0] + vendor, rank, 2).withTimeout(Duration.ofMinutes(1));
                try (Communicator pair = hotbay.service(Collectives.class).open(device, members)) {
                    check(vendor, pair);
                    System.out.println(pair.route().transport());
                }
            }
        }
    }

    private static void check(Emulator vendor, Communicator pair) {
        Device device = pair.device();
        try (DeviceStream stream = device.newStream();
                Tensor part = device.allocate(DataType.FLOAT32, COUNT);
                Tensor all = device.allocate(DataType.FLOAT32, 2 * COUNT)) {
            float[] values = new float[COUNT];
            Arrays.fill(values, pair.rank() + 1);
            part.write(values);
            CacheStats allocations = device.cache().stats();
            long blocks = vendor.live(Live.DEVICE_BLOCKS) + vendor.live(Live.PINNED_BLOCKS);
            assertThat(copies(vendor))
                    .as("the upload, which shows that copies are counted")
                    .isPositive();
            vendor.reset();

            pair.allReduce(part, ReduceOp.SUM, stream);
            pair.broadcast(part, 1, stream);
            pair.allGather(part, all, stream);
            pair.reduceScatter(all, part, ReduceOp.SUM, stream);
            assertThat(device.cache().stats()).isEqualTo(allocations);
            pair.reduce(part, part, ReduceOp.MAX, 0, stream);
            stream.synchronize();

            assertThat(given(vendor, "AllReduce"))
                    .startsWith(part.address(), part.address(), COUNT)
                    .contains(stream.handle());
            assertThat(given(vendor, "Broadcast")).startsWith(part.address());
            assertThat(given(vendor, "AllGather")).startsWith(part.address(), all.address());
            assertThat(given(vendor, "ReduceScatter")).startsWith(all.address(), part.address(), COUNT);
            assertThat(given(vendor, "Reduce")).startsWith(part.address());
            assertThat(copies(vendor)).isZero();
            assertThat(vendor.live(Live.DEVICE_BLOCKS) + vendor.live(Live.PINNED_BLOCKS))
                    .isEqualTo(blocks);
            // HcclReduce may write a result on every rank, so all but the root give it scratch memory.
            long scratch = vendor == Emulator.ASCEND && pair.rank() != 0 ? part.byteSize() : 0;
            assertThat(device.cache().stats().get("requested_bytes.allocated"))
                    .isEqualTo(allocations.get("requested_bytes.allocated") + scratch);
            assertThat(all.toFloatArray()).containsOnly(3f);
            assertThat(part.toFloatArray()).containsOnly(6f);
            assertThat(vendor.misuse()).isEmpty();
        }
    }

    private static long[] given(Emulator vendor, String operation) {
        return vendor.lastArguments(Support.symbolOf(vendor, operation));
    }

    private static long copies(Emulator vendor) {
        return Stream.of("cuMemcpy", "hipMemcpy", "aclrtMemcpy")
                .flatMap(stem -> Stream.of("", "HtoD", "DtoH", "DtoD", "Peer").map(direction -> stem + direction))
                .mapToLong(function -> vendor.calls(function) + vendor.calls(function + "Async"))
                .sum();
    }
}
