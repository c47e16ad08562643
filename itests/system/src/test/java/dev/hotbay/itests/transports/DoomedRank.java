package dev.hotbay.itests.transports;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.Hotbay;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.emulators.Emulator;
import java.time.Duration;

/** Rank 2 of 3 on an emulator, which all-reduces until it is killed. */
public final class DoomedRank {
    private DoomedRank() {}

    /** Takes the emulator and the communicator's name. */
    public static void main(String[] arguments) {
        Emulator vendor = Emulator.valueOf(arguments[0]);
        try (Hotbay hotbay = Hotbay.start(vendor.settings());
                Communicator trio = join(hotbay, vendor, arguments[1], 2)) {
            sum(trio, Integer.MAX_VALUE);
        }
    }

    static Communicator join(Hotbay hotbay, Emulator vendor, String name, int rank) {
        return hotbay.service(Collectives.class)
                .open(
                        hotbay.service(Devices.class).get(vendor.kind() + ":" + rank),
                        Membership.named(name, rank, 3).withTimeout(Duration.ofSeconds(90)));
    }

    static void sum(Communicator trio, int rounds) {
        for (int round = 0; round < rounds; round++) {
            try (Tensor value = Support.ints(trio.device(), trio.rank() + 1)) {
                trio.allReduce(value, ReduceOp.SUM);
                assertThat(value.toIntArray()).containsExactly(6);
            }
        }
    }
}
