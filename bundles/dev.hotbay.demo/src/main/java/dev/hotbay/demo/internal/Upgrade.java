package dev.hotbay.demo.internal;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.shared.concurrent.PlatformThreads;
import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.osgi.framework.BundleException;

/** Replaces the driver while another thread keeps copying a loaded tensor. */
final class Upgrade {
    private Upgrade() {}

    /** Returns the new revision. */
    static DriverBundle run(DriverBundle old, Tensor tensor, Report report) throws IOException, BundleException {
        long address = tensor.address();
        byte[] contents = tensor.toByteArray();
        AtomicLong copies = new AtomicLong();
        AtomicBoolean upgrading = new AtomicBoolean(true);
        CompletableFuture<Void> load = CompletableFuture.runAsync(
                () -> copyWhile(upgrading, tensor, copies), task -> PlatformThreads.start("demo-load", task));
        DriverBundle next;
        try {
            Report.checkSoon(() -> copies.get() > 0 || load.isDone(), "the copies begin");
            next = old.installNextRevision();
            old.uninstall();
            long copiesByThen = copies.get();
            Report.checkSoon(() -> copies.get() > copiesByThen + 1 || load.isDone(), "the new revision copies");
        } finally {
            upgrading.set(false);
        }
        load.join();
        Report.check(
                tensor.address() == address && Arrays.equals(contents, tensor.toByteArray()),
                "a tensor keeps its address and contents through the upgrade");
        report.step(
                "Upgraded the driver from %s to %s during %d copies: none failed, and the model stayed where it was.",
                old.version(), next.version(), copies.get());
        return next;
    }

    private static void copyWhile(AtomicBoolean wanted, Tensor tensor, AtomicLong copies) {
        Device device = tensor.device();
        try (DeviceStream stream = device.newStream()) {
            while (wanted.get()) {
                try (Buffer copy = device.allocate(tensor.byteSize())) {
                    stream.copy(tensor, copy).await();
                }
                copies.incrementAndGet();
            }
        }
    }
}
