package dev.hotbay.python.internal.exchange;

import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.ManagedTensor;
import dev.hotbay.dlpack.TensorDescriptor;
import java.util.concurrent.atomic.AtomicLong;

/** DLPack structs that this bundle makes for its own purposes, and that are not exports to the user. */
public final class InternalStructs {
    private static final AtomicLong LIVE = new AtomicLong();

    private InternalStructs() {}

    /** Counts the exports of the process, without these. */
    public static long liveExports() {
        return ManagedTensor.liveExports() - LIVE.get();
    }

    static ManagedTensor create(TensorDescriptor descriptor, Abi abi, Runnable release) {
        ManagedTensor struct = ManagedTensor.exportUnchecked(descriptor, abi, () -> {
            LIVE.decrementAndGet();
            release.run();
        });
        LIVE.incrementAndGet();
        return struct;
    }
}
