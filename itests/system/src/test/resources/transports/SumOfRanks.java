import dev.hotbay.Hotbay;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.util.List;

/** Sums rank + 1 over the transport that Hotbay picks, and over MPI. With an argument, rank 1 gives up first. */
public class SumOfRanks {
    public static void main(String[] arguments) {
        try (Hotbay hotbay = Hotbay.start()) {
            Device host = hotbay.service(Devices.class).get("host:0");
            for (Membership members : List.of(Membership.world(), Membership.world().withTransport("mpi"))) {
                try (Communicator world = hotbay.service(Collectives.class).open(host, members);
                        Tensor value = host.allocate(DataType.INT32, 1)) {
                    if (arguments.length > 0 && world.rank() == 1 && members.transport().isPresent()) {
                        throw new IllegalStateException("Rank 1 gives up.");
                    }
                    value.write(new int[] {world.rank() + 1});
                    world.allReduce(value, ReduceOp.SUM);
                    System.out.print("rank %d has %d by %s%n"
                            .formatted(world.rank(), value.toIntArray()[0], world.route().transport()));
                }
            }
        }
    }
}
