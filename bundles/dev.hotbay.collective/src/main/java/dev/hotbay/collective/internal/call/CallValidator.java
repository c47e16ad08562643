package dev.hotbay.collective.internal.call;

import dev.hotbay.collective.ReduceOp;
import dev.hotbay.collective.spi.Call;
import dev.hotbay.collective.spi.Operation;
import dev.hotbay.device.Device;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.shared.collective.ElementType;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Checks a call's arguments, before any other rank hears of it. */
public record CallValidator(Device device, int rank, int size) {
    /** Throws, or describes the call in {@code call}. A tensor is null exactly where this rank has no use for it. */
    public void check(
            Operation operation,
            @Nullable Tensor send,
            @Nullable Tensor receive,
            ReduceOp reduction,
            int peer,
            Duration timeout,
            CheckedCall call) {
        if (peer < 0 || peer >= size) {
            throw refused(operation, "names rank " + peer + ", but the ranks are 0 to " + (size - 1) + ".");
        }
        boolean sendsAll = operation == Operation.REDUCE_SCATTER || operation == Operation.SCATTER;
        Tensor measured = sendsAll || send == null ? receive : send;
        call.setPermutedLayout(measured == null || measured.isContiguous() ? null : measured.layout());
        if (measured == null) {
            call.setKind(operation, DataType.UINT8, reduction, peer, timeout);
            call.setMemory(0, 0, 0, 0);
            return;
        }
        long from = send == null ? 0 : addressOf(operation, send);
        long to = receive == null ? 0 : receive.equals(send) ? from : addressOf(operation, receive);
        if (receive != null && receive.isReadOnly()) {
            throw refused(operation, "would write to a read-only tensor.");
        }
        Layout layout = measured.layout();
        if (operation.reduces()) {
            ElementType.of(layout.dataType(), reduction);
        }
        long count = layout.elementCount();
        long bytes = measured.byteSize();
        if (operation == Operation.ALL_TO_ALL) {
            requireDivisible(count, bytes);
            count /= size;
            bytes /= size;
        }
        call.setKind(operation, layout.dataType(), reduction, peer, timeout);
        if (operation == Operation.BROADCAST) {
            from = measured.address();
            to = from;
        }
        call.setMemory(from, to, count, bytes);
        if (send != null && receive != null) {
            checkPair(call, send, receive, sendsAll);
        }
    }

    private long addressOf(Operation operation, Tensor tensor) {
        if (!tensor.isContiguous()) {
            requirePermuted(operation, tensor.layout());
        }
        boolean reachable = device.isHost()
                ? tensor.kind().isHostAccessible()
                : tensor.kind() == MemoryKind.DEVICE && tensor.device().equals(device);
        if (!reachable) {
            throw refused(
                    operation,
                    "got " + tensor.kind() + " memory of " + tensor.device().id() + ", but the communicator is on "
                            + device.id() + ".");
        }
        return tensor.address();
    }

    /** Where each element meets just its counterparts, their order in memory need only be the same on every rank. */
    private static void requirePermuted(Operation operation, Layout layout) {
        boolean elementwise = switch (operation) {
            case ALL_REDUCE, REDUCE, BROADCAST, SEND, RECEIVE -> true;
            default -> false;
        };
        if (!elementwise || !Permutations.isDense(layout)) {
            throw refused(
                    operation,
                    "needs contiguous tensors" + (elementwise ? ", in any order of axes" : "") + ", not " + layout
                            + ". Copy it to a dense one.");
        }
    }

    private void requireDivisible(long count, long bytes) {
        if (count % size != 0 || bytes % size != 0) {
            throw refused(Operation.ALL_TO_ALL, "cannot split " + count + " elements among " + size + " ranks.");
        }
    }

    private void checkPair(Call call, Tensor send, Tensor receive, boolean sendsAll) {
        Operation operation = call.operation();
        boolean receivesAll = operation == Operation.ALL_GATHER || operation == Operation.GATHER;
        if (send.equals(receive) && !sendsAll && !receivesAll) {
            return;
        }
        if (!send.dataType().equals(receive.dataType())) {
            throw refused(
                    operation, "has an input of " + send.dataType() + " and a result of " + receive.dataType() + ".");
        }
        if (!Permutations.areAlike(send.layout(), receive.layout())) {
            throw refused(
                    operation,
                    "has an input of " + send.layout() + " and a result of " + receive.layout()
                            + ". Make both contiguous, or permute both alike.");
        }
        long sent = send.layout().elementCount();
        long received = receive.layout().elementCount();
        int parts = sendsAll || receivesAll ? size : 1;
        Tensor whole = sendsAll ? send : receive;
        Tensor part = sendsAll ? receive : send;
        if (whole.layout().elementCount() != Math.multiplyExact(part.layout().elementCount(), parts)
                || whole.byteSize() != Math.multiplyExact(part.byteSize(), parts)) {
            throw refused(
                    operation,
                    "among " + size + " ranks has " + sent + " elements of input and " + received + " of result, but"
                            + (parts == 1 ? " needs as many of each." : " needs one whole-byte part for each rank."));
        }
        long offset = part.address() - whole.address();
        boolean apart = offset >= whole.byteSize() || offset <= -part.byteSize();
        if (!apart && offset != (parts == 1 ? 0 : rank * part.byteSize())) {
            throw refused(operation, "has an input and a result that overlap, but not exactly in place.");
        }
    }

    private static IllegalArgumentException refused(Operation operation, String why) {
        return new IllegalArgumentException("The " + operation + " " + why);
    }
}
