package dev.hotbay.device.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Lease;
import dev.hotbay.device.spi.GraphMember;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** Stands in for a communicator. */
final class TestMember implements GraphMember {
    final Lease held = Lease.of(() -> {});
    final AtomicInteger replays = new AtomicInteger();
    Consumer<String> invalidate;
    volatile RuntimeException failure;

    @Override
    public Lease lease() {
        return held.share();
    }

    @Override
    public Lease joinGraph(Consumer<String> invalidator) {
        invalidate = invalidator;
        return held.share();
    }

    @Override
    public void replayed(Completion replay) {
        replays.incrementAndGet();
    }

    @Override
    public RuntimeException failure() {
        return failure;
    }
}
