package dev.hotbay.device.internal.memory;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Loan;
import dev.hotbay.device.internal.scope.ResourceRecord;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A loan: a shared segment that is listed, and that only its holder closes. */
final class LoanHandle implements Loan {
    private final Allocation allocation;
    private final MemorySegment segment;
    private final Lease lease;

    LoanHandle(MemoryHandle memory, Lease held) {
        allocation = memory.allocation();
        SharedSegment shared = new SharedSegment(allocation.context());
        try (Lease alive = shared.lease()) {
            segment = shared.open(memory, held);
            AtomicReference<@Nullable ResourceRecord> record = new AtomicReference<>();
            Lease own = alive.share();
            lease = Lease.of(() -> {
                Objects.requireNonNull(record.get()).forget();
                own.close();
            });
            // Every share refers to the first lease, so that is dropped only when all of them are.
            record.set(memory.owner().scope().trackOutside(lease, memory.state().asOutsideHold("loan")));
        }
    }

    @Override
    public ByteBuffer byteBuffer() {
        if (segment().byteSize() > MemoryHandle.LONGEST_ARRAY) {
            throw new IllegalStateException(
                    "A loan of " + segment.byteSize() + " bytes does not fit a ByteBuffer. Borrow slices of it.");
        }
        return segment.asByteBuffer().order(ByteOrder.nativeOrder());
    }

    @Override
    public MemorySegment segment() {
        if (!lease.isOpen()) {
            throw new IllegalStateException("This loan is closed.");
        }
        return segment;
    }

    @Override
    public Lease lease() {
        return lease.share();
    }

    @Override
    public void close() {
        allocation.closeExplicitly(lease::close);
    }
}
