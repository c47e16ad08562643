package dev.hotbay.itests.osgi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageFile;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.Test;
import org.osgi.framework.Bundle;

/** Installing, using and uninstalling the stack, again and again, leaves nothing behind. */
public class CycleTest extends InFramework {
    private static final int CYCLES = FULL ? 1000 : 24;
    private static final int WARM_UP = FULL ? 50 : 4;
    /** Any one buffer, if it leaked in every cycle, would far exceed the allowance for resident memory. */
    private static final int BYTES = 4 << 20;

    @Test
    public void classLoadersAreCollectedAndTheProcessStaysFlat() throws Exception {
        Path file = Files.write(Jars.root().resolve("itests/osgi/target/cycle.bin"), new byte[BYTES]);
        cycles(WARM_UP, file);
        Footprint before = Footprint.measure();
        cycles(CYCLES, file);
        Footprint after = Footprint.measure();
        System.out.println(CYCLES + " cycles: " + before + " before, " + after + " after");

        assertThat(Thread.getAllStackTraces().keySet())
                .extracting(Thread::getName)
                .noneMatch(name -> name.startsWith("hotbay"));
        // The allowances are for the JVM's own threads and compiled code. Each is less than one leak in every cycle.
        assertThat(after.threads()).isLessThanOrEqualTo(before.threads() + 8);
        assertThat(after.descriptors()).isLessThanOrEqualTo(before.descriptors() + 2);
        assertThat(after.mappings()).isLessThan(before.mappings() + 16);
        assertThat(after.residentKiB()).isLessThan(before.residentKiB() + 64 * 1024);
    }

    private void cycles(int count, Path file) throws Exception {
        List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            use(file);
            loaders.addAll(stack.uninstallAll());
        }
        Await.collected(loaders);
    }

    private void use(Path path) throws Exception {
        stack.install("device", "pinned", "storage", "collective", "monitor");
        stack.install(Vendor.HOST.bundles());
        Vendor.CUDA.configure(stack);
        stack.install(Vendor.CUDA.bundles());
        Bundle application = stack.application("server");
        for (Vendor vendor : List.of(Vendor.HOST, Vendor.CUDA)) {
            Device device = Stack.pool(application, vendor).device();
            Membership alone = Membership.named(UUID.randomUUID().toString(), 0, 1);
            try (StorageFile file =
                            Stack.service(application, Storage.class).open(path, Storage.Mode.READ, device.scope());
                    Communicator world =
                            Stack.service(application, Collectives.class).open(device, alone);
                    DeviceStream stream = device.newStream();
                    Buffer pinned = device.allocatePinned(BYTES);
                    Tensor tensor = device.allocate(DataType.FLOAT32, BYTES / Float.BYTES)) {
                file.read(0, tensor, stream);
                world.allReduce(tensor, ReduceOp.SUM, stream);
                stream.copy(tensor, pinned).await(Await.LIMIT);
                stream.synchronize();
                tensor.toDlpack(Abi.VERSIONED).close();
            }
        }
    }
}
