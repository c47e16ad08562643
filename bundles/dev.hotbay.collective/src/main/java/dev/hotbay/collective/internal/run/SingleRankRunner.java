package dev.hotbay.collective.internal.run;

import dev.hotbay.collective.internal.call.Batch;
import dev.hotbay.collective.internal.call.CheckedCall;
import dev.hotbay.collective.internal.call.TensorCall;
import dev.hotbay.core.Completion;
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
        return CallRunner.enqueueCopies(copiesOf(batch), batch, stream);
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
