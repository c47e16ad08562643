package dev.hotbay.bench.internal.workers;

import dev.hotbay.bench.internal.support.Arguments;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleSupplier;
import org.osgi.framework.BundleContext;

/** One process's share of a suite. A fresh JVM for each keeps one suite's code from shaping how another's is compiled. */
public final class Worker {
    private static final double TOLERANCE = 1e-4;

    final Arguments arguments;
    private final BundleContext context;

    public Worker(BundleContext context, Arguments arguments) {
        this.context = context;
        this.arguments = arguments;
    }

    public void work() throws Exception {
        try {
            dispatch();
        } catch (Exception | Error e) {
            throw e;
        } catch (Throwable e) { // What method handles declare.
            throw new IllegalStateException(e);
        }
    }

    private void dispatch() throws Throwable {
        switch (arguments.text("work")) {
            case "allreduce" -> AllReduceWork.run(this);
            case "load" -> LoadWork.run(this);
            case "pool" -> PoolWork.run(this);
            case "dlpack" -> DlpackWork.run(this);
            case "copy" -> CopyWork.run(this);
            case "gather" -> GatherWork.run(this);
            case "convert" -> ConvertWork.run(this);
            case "activations" -> ActivationWork.run(this);
            case "model" -> ModelWork.compare(this);
            case "share" -> AttachWork.share(this);
            case "attach" -> AttachWork.run(this);
            case "wait" -> WaitWork.run(this);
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

    /** Has the peers that the arguments name take turns with Hotbay, and checks that all get its result. */
    void runBesidePeers(Sampler sampler, DoubleSupplier digest) throws IOException {
        List<PeerProcess> peers = new ArrayList<>();
        try {
            for (String name : arguments.all("peer")) {
                PeerProcess peer = PeerProcess.start(name, arguments.all("command-" + name));
                peers.add(peer);
                sampler.addProcess(name, calls -> peer.time(Integer.toString(calls)));
            }
            sampler.run();
            double ours = digest.getAsDouble();
            verify(ours > 0, "nothing was computed");
            peers.forEach(peer -> verify(
                    Math.abs(peer.digest() - ours) <= ours * TOLERANCE, ours + " where the peer has " + peer.digest()));
        } finally {
            for (PeerProcess peer : peers) {
                peer.close();
            }
        }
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
