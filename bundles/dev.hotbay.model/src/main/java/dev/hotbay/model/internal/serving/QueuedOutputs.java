package dev.hotbay.model.internal.serving;

import dev.hotbay.core.Completion;
import dev.hotbay.core.Leasable;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.model.Outputs;
import dev.hotbay.model.internal.session.RunControl;
import dev.hotbay.shared.concurrent.PendingResult;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The outputs of a run in a stream's order. */
final class QueuedOutputs implements Outputs {
    private final RunControl control = new RunControl();
    private final PendingResult<Outputs> result = new PendingResult<>(Outputs::close);
    private volatile Completion end = Completion.done();

    private QueuedOutputs() {}

    static Outputs enqueue(DeviceStream stream, List<Leasable> held, Function<RunControl, Outputs> run) {
        QueuedOutputs outputs = new QueuedOutputs();
        outputs.end = stream.enqueueHost(held, () -> outputs.result.accept(run.apply(outputs.control)));
        return outputs;
    }

    @Override
    public Completion computed() {
        return end;
    }

    @Override
    public Tensor tensor(String name) {
        return await().tensor(name);
    }

    @Override
    public Map<String, Tensor> tensors() {
        return await().tensors();
    }

    @Override
    public void cancel() {
        control.stop(new CancellationException("The run was cancelled."));
    }

    @Override
    public void close() {
        result.close();
    }

    /** Later work on the same stream finds the result, and so does not wait for its own stream. */
    private Outputs await() {
        Outputs made = result();
        if (made == null) {
            end.await();
            made = Objects.requireNonNull(result());
        }
        return made;
    }

    private @Nullable Outputs result() {
        if (result.isClosed()) {
            throw new IllegalStateException("These outputs are closed.");
        }
        return result.get();
    }
}
