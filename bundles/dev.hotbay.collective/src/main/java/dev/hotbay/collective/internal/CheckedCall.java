package dev.hotbay.collective.internal;

import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.shared.collective.Signature;
import java.time.Duration;

/** A call as a transport sees it. It is mutable so that a communicator's blocking calls can share one. */
final class CheckedCall implements Call {
    private Operation operation = Operation.BARRIER;
    private DataType type = DataType.UINT8;
    private ReduceOp reduction = ReduceOp.SUM;
    private Duration timeout = Duration.ZERO;
    private long send;
    private long receive;
    private long count;
    private long bytes;
    private int peer;

    static CheckedCall ofBytes(Operation operation, long send, long receive, long bytes, int peer, Duration timeout) {
        CheckedCall call = new CheckedCall();
        call.setKind(operation, DataType.UINT8, ReduceOp.SUM, peer, timeout);
        call.setMemory(send, receive, bytes, bytes);
        return call;
    }

    /** The same call on other memory. */
    CheckedCall at(long otherSend, long otherReceive) {
        CheckedCall call = new CheckedCall();
        call.setKind(operation, type, reduction, peer, timeout);
        call.setMemory(otherSend, otherReceive, count, bytes);
        return call;
    }

    /** Skips what is unchanged, as each store of a reference into an old object costs a fence in the collector. */
    @SuppressWarnings("ReferenceEquality")
    void setKind(Operation operation, DataType type, ReduceOp reduction, int peer, Duration timeout) {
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

    void setMemory(long send, long receive, long count, long bytes) {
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
        return Signature.describe(this);
    }
}
