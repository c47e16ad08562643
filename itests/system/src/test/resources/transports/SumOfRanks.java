import dev.hotbay.Hotbay;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;

/** Sums rank + 1 on the host, over MPI, and on a GPU. With an argument, rank 1 gives up over MPI. */
public class SumOfRanks {
    public static void main(String[] arguments) {
        try (Hotbay hotbay = Hotbay.start()) {
            Collectives collectives = hotbay.service(Collectives.class);
            Devices devices = hotbay.service(Devices.class);
            sum(collectives.world(devices.get("host:0")));
            Communicator overMpi = collectives.open(devices.get("host:0"), Membership.world().withTransport("mpi"));
            if (arguments.length > 0 && overMpi.rank() == 1) {
                throw new IllegalStateException("Rank 1 gives up.");
            }
            sum(overMpi);
            sum(collectives.world(devices.get("cuda:" + collectives.rank())));
        }
    }

    private static void sum(Communicator world) {
        try (world;
                Tensor value = world.device().allocate(DataType.INT32, 1)) {
            value.write(new int[] {world.rank() + 1});
            world.allReduce(value, ReduceOp.SUM);
            System.out.print(
                    "rank %d has %d by %s%n".formatted(world.rank(), value.toIntArray()[0], world.route().transport()));
        }
    }
}
