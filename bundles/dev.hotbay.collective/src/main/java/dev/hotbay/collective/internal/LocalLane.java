package dev.hotbay.collective.internal;

import dev.hotbay.core.Completion;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import java.util.ArrayList;
import java.util.List;

/** The lane of a single rank, for which every operation is a copy at most. */
final class LocalLane implements Lane {
    @Override
    public void admit(CheckedCall call, boolean capturing) {}

    @Override
    public void run(Batch batch) {
        copiesOf(batch).forEach(copy -> copy.source().copyTo(copy.target()));
    }

    @Override
    public Completion enqueue(Batch batch, DeviceStream stream) {
        Completion end = null;
        for (Batch.Copy copy : copiesOf(batch)) {
            end = stream.copy(copy.source(), copy.target());
        }
        return end == null ? stream.enqueueForeign(batch.tensors(), _ -> {}) : end;
    }

    private static List<Batch.Copy> copiesOf(Batch batch) {
        List<Batch.Copy> copies = new ArrayList<>(batch.copies());
        for (Request request : batch.collectives()) {
            Tensor send = request.send();
            Tensor receive = request.receive();
            if (send != null
                    && receive != null
                    && request.call().send() != request.call().receive()) {
                copies.add(new Batch.Copy(send, receive));
            }
        }
        return copies;
    }
}
