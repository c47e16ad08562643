package dev.hotbay.itests.repository.app;

import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleException;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.ConfigurationPolicy;
import org.osgi.service.component.annotations.Reference;

/** Saves, loads and reduces a tensor on the device that its configuration picks, prints it, and ends the run. */
@Component(configurationPid = "application", configurationPolicy = ConfigurationPolicy.REQUIRE)
public final class Application {
    @Reference
    private Device device;

    @Reference
    private Checkpoints checkpoints;

    @Reference
    private Collectives collectives;

    @Activate
    void run(BundleContext context) throws BundleException {
        Path file = context.getDataFile("saved.safetensors").toPath();
        try (Tensor tensor = device.allocate(DataType.INT32, 3)) {
            tensor.write(new int[] {1, 2, 3});
            checkpoints.save(file, Map.of("x", tensor), Map.of());
            try (Weights weights = checkpoints.load(file, device);
                    Tensor loaded = weights.tensor("x");
                    Communicator world = collectives.world(device)) {
                world.allReduce(loaded, tensor, ReduceOp.SUM);
                System.out.println(Arrays.toString(tensor.toIntArray()) + " on " + device.id() + " by "
                        + world.route().transport());
            }
            String name = UUID.randomUUID().toString();
            var peer = CompletableFuture.supplyAsync(() -> meet(name, 1));
            System.out.println("two ranks on one device meet by " + meet(name, 0) + " and " + peer.join());
        } finally {
            context.getBundle(0).stop();
        }
    }

    private String meet(String name, int rank) {
        try (Communicator pair = collectives.open(device, Membership.named(name, rank, 2))) {
            pair.barrier();
            return pair.route().transport();
        }
    }
}
