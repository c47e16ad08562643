package dev.hotbay.itests.launcher;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;
import org.slf4j.LoggerFactory;

/** A bundle that {@link ServeCommandTest} deploys. It copies one long-lived buffer without pause until it is stopped. */
public final class Worker implements BundleActivator {
    private static final int[] MODEL = {1, 2, 3, 4};

    private volatile boolean stopping;
    private Thread thread;

    @Override
    public void start(BundleContext context) {
        Device device =
                context.getService(context.getServiceReference(Devices.class)).get("host:0");
        thread = Thread.ofPlatform().start(() -> work(device));
    }

    @Override
    public void stop(BundleContext context) throws InterruptedException {
        stopping = true;
        thread.join();
    }

    private void work(Device device) {
        try (Buffer model = device.upload(MemorySegment.ofArray(MODEL));
                DeviceStream stream = device.newStream()) {
            long address = model.address();
            LoggerFactory.getLogger("com.example.worker").info("worker is copying");
            boolean intact = true;
            for (boolean last = false; !last; ) {
                last = stopping;
                try (Buffer copy = device.allocate(model.byteSize())) {
                    stream.copy(model, copy).await();
                    intact &= Arrays.equals(copy.toIntArray(), MODEL) && model.address() == address;
                }
            }
            System.err.println("worker stopped with no failed call, intact: " + intact);
        }
    }
}
