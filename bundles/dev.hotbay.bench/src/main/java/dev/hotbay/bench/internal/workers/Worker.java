package dev.hotbay.bench.internal.workers;

import dev.hotbay.bench.internal.support.Arguments;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import org.osgi.framework.BundleContext;

/** One process's share of a suite. A fresh JVM for each keeps one suite's code from shaping how another's is compiled. */
public final class Worker {
    final Arguments arguments;
    private final BundleContext context;

    public Worker(BundleContext context, Arguments arguments) {
        this.context = context;
        this.arguments = arguments;
    }

    public void work() throws Exception {
        switch (arguments.text("work")) {
            case "allreduce" -> AllReduceWork.run(this);
            case "load" -> LoadWork.run(this);
            case "pool" -> PoolWork.run(this);
            case "dlpack" -> DlpackWork.run(this);
            case "copy" -> CopyWork.run(this);
            case "call" -> CallWork.run(this);
            case "transfer" -> TransferWork.run(this);
            case "allocate" -> AllocateWork.run(this);
            case "replay" -> ReplayWork.run(this);
            case "launch" -> LaunchWork.run(this);
            default -> throw new IllegalStateException("There is no work called " + arguments.text("work") + ".");
        }
    }

    Device device() {
        return service(Devices.class).get(arguments.text("device"));
    }

    Sampler sampler() {
        return new Sampler(arguments.number("warm"), arguments.number("measure"));
    }

    <T> T service(Class<T> type) {
        return context.getService(context.getServiceReference(type));
    }

    /** The service of this worker's device. */
    <T> T deviceService(Class<T> type) throws Exception {
        String filter = "(" + Device.ID + "=" + device().id() + ")";
        return context.getService(
                context.getServiceReferences(type, filter).iterator().next());
    }

    static void verify(boolean right, String what) {
        if (!right) {
            throw new IllegalStateException("Wrong result: " + what + ".");
        }
    }
}
