package dev.hotbay.collective.internal.call;

import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.collective.spi.Transport;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.shared.collective.CallSignature;
import dev.hotbay.shared.collective.ElementType;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A call as a transport sees it. It is mutable so that a communicator's blocking calls can share one. */
public final class CheckedCall implements Call {
    private Operation operation = Operation.BARRIER;
    private DataType type = DataType.UINT8;
    private ReduceOp reduction = ReduceOp.SUM;
    private Duration timeout = Duration.ZERO;
    private @Nullable Layout permutedLayout;
    private long send;
    private long receive;
    private long count;
    private long bytes;
    private int peer;

    /** A call that moves bytes. */
    public static CheckedCall ofBytes(
            Operation operation, long send, long receive, long bytes, int peer, Duration timeout) {
        CheckedCall call = new CheckedCall();
        call.setKind(operation, DataType.UINT8, ReduceOp.SUM, peer, timeout);
        call.setMemory(send, receive, bytes, bytes);
        return call;
    }

    /** The same call on other memory. */
    public CheckedCall at(long otherSend, long otherReceive) {
        CheckedCall call = new CheckedCall();
        call.setKind(operation, type, reduction, peer, timeout);
        call.setMemory(otherSend, otherReceive, count, bytes);
        call.permutedLayout = permutedLayout;
        return call;
    }

    /** This call, or an equivalent on another type, as the transport takes it; null if it has to be composed. */
    public @Nullable CheckedCall formFor(Transport transport) {
        CheckedCall form = this;
        if (operation.reduces()
                && ElementType.needsOptIn(type)
                && !transport.extraReductionTypes().contains(type)) {
            ElementType element = ElementType.of(type, reduction);
            if (ElementType.needsOptIn(element.numeric())) {
                return null;
            }
            form = new CheckedCall();
            form.setKind(operation, element.numeric(), element.numeric(reduction), peer, timeout);
            form.setMemory(send, receive, bytes / element.bytes(), bytes);
        }
        return transport.supports(form) ? form : null;
    }

    /** The layout of the call's tensors, unless they are row-major. */
    public @Nullable Layout permutedLayout() {
        return permutedLayout;
    }

    @SuppressWarnings("ReferenceEquality") // As setKind.
    void setPermutedLayout(@Nullable Layout layout) {
        if (permutedLayout != layout) {
            permutedLayout = layout;
        }
    }

    /** Skips what is unchanged, as each store of a reference into an old object costs a fence in the collector. */
    @SuppressWarnings("ReferenceEquality")
    public void setKind(Operation operation, DataType type, ReduceOp reduction, int peer, Duration timeout) {
        if (this.operation != operation
                || this.type != type
                || this.reduction != reduction
                || this.timeout != timeout) {
            this.operation = operation;
            this.type = type;
            this.reduction = reduction;
            this.timeout = timeout;
        }
        this.peer = peer;
    }

    /** Says where the call reads and writes, and how much is in one part. */
    public void setMemory(long send, long receive, long count, long bytes) {
        this.send = send;
        this.receive = receive;
        this.count = count;
        this.bytes = bytes;
    }

    @Override
    public Operation operation() {
        return operation;
    }

    @Override
    public long send() {
        return send;
    }

    @Override
    public long receive() {
        return receive;
    }

    @Override
    public long count() {
        return count;
    }

    @Override
    public long byteSize() {
        return bytes;
    }

    @Override
    public DataType dataType() {
        return type;
    }

    @Override
    public ReduceOp reduction() {
        return reduction;
    }

    @Override
    public int peer() {
        return peer;
    }

    @Override
    public Duration timeout() {
        return timeout;
    }

    @Override
    public String toString() {
        return CallSignature.describe(this);
    }
}
