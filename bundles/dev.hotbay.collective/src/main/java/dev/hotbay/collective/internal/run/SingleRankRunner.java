package dev.hotbay.collective.internal.run;

import dev.hotbay.collective.internal.call.Batch;
import dev.hotbay.collective.internal.call.CheckedCall;
import dev.hotbay.collective.internal.call.TensorCall;
import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import java.util.ArrayList;
import java.util.List;

/** Runs the calls of a single rank, for which every operation is a copy at most. */
public final class SingleRankRunner implements CallRunner {
    @Override
    public void admit(CheckedCall call, boolean capturing) {}

    @Override
    public void run(Batch batch) {
        copiesOf(batch).forEach(copy -> copy.source().copyTo(copy.target()));
    }

    @Override
    public Completion enqueue(Batch batch, DeviceStream stream) {
        List<Batch.Copy> copies = copiesOf(batch);
        if (copies.size() >= batch.outputs().size()) {
            return CallRunner.enqueueCopies(copies, batch, stream);
        }
        // A call in place moves nothing, but passes a failure on to all of its result, as it does among several ranks.
        copies.forEach(copy -> stream.copy(copy.source(), copy.target()));
        Leasable[] copied =
                copies.stream().map(copy -> copy.target().forReading()).toArray(Leasable[]::new);
        return stream.enqueueForeign(batch.holds(copied), _ -> {});
    }

    private static List<Batch.Copy> copiesOf(Batch batch) {
        List<Batch.Copy> copies = new ArrayList<>(batch.copies());
        for (TensorCall request : batch.collectives()) {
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
