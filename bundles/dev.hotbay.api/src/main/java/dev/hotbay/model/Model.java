package dev.hotbay.model;

import dev.hotbay.core.Completion;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A model that any number of threads may run at once.
 *
 * <p>Contiguous tensors that the engine can reach are read and written where they are. Others are staged, with a notice
 * in the log. A run holds the bytes of its tensors, so closing a tensor, the model, its scope or Hotbay meanwhile is
 * safe. Each run is answered wholly by one generation of the model.
 *
 * <p>A run fails alone, and the model goes on serving. It throws, or its {@link Outputs} throw:
 *
 * <ul>
 *   <li>{@link IllegalArgumentException} for a wrong name, type or shape, showing what was expected;
 *   <li>{@link dev.hotbay.core.QuotaExceededException} if it passes the scope's quota even with idle models evicted;
 *   <li>{@link dev.hotbay.core.WaitTimeoutException} if it was stopped at its time-out;
 *   <li>{@link java.util.concurrent.CancellationException} if it was cancelled;
 *   <li>{@link ModelException} if the engine fails;
 *   <li>{@link dev.hotbay.core.UnavailableException} if no engine serves any more;
 *   <li>{@link dev.hotbay.core.DriverGoneException} if it outlasted the stopping of its engine;
 *   <li>{@link IllegalStateException} if the model or a tensor was closed before.
 * </ul>
 *
 * <p>After a failure, the contents of the caller's own output tensors are undefined.
 */
@ProviderType
public interface Model extends AutoCloseable {
    /** The service property that holds the {@link #name()} of a model from the deploy folder. */
    String NAME = "model.name";

    /** {@return the name that it was given, or the stem of the file that it was opened from} */
    String name();

    /** {@return the device of its new outputs, in the scope that owns it} */
    Device device();

    /** {@return what a run needs, in the model's order} */
    List<TensorSpec> inputs();

    /** {@return what a run gives, in the model's order} */
    List<TensorSpec> outputs();

    /** {@return its present figures} */
    ModelStats stats();

    /**
     * Runs it at once, into new tensors.
     *
     * @param inputs a tensor for each of {@link #inputs()}
     * @return the outputs, to close
     */
    default Outputs run(Map<String, Tensor> inputs) {
        return run(inputs, Map.of());
    }

    /**
     * Runs it at once, with no time-out.
     *
     * @param inputs a tensor for each of {@link #inputs()}
     * @param outputs the caller's own tensors for any of {@link #outputs()}; the rest are new
     * @return all the outputs, to close
     */
    default Outputs run(Map<String, Tensor> inputs, Map<String, Tensor> outputs) {
        return run(inputs, outputs, ChronoUnit.FOREVER.getDuration());
    }

    /**
     * Runs it at once, and returns when it has ended. Like a blocking copy, it does not wait for work on a stream.
     *
     * @param inputs a tensor for each of {@link #inputs()}
     * @param outputs the caller's own tensors for any of {@link #outputs()}, each in the shape that the run gives it
     *     and overlapping no other tensor of the run; the rest are new
     * @param timeout after which the engine is told to stop, which it does between two operators
     * @return all the outputs, to close
     */
    Outputs run(Map<String, Tensor> inputs, Map<String, Tensor> outputs, Duration timeout);

    /**
     * Starts a run on another thread, so that it can be {@linkplain Outputs#cancel() cancelled}. Bad arguments throw at
     * once.
     *
     * @param inputs as for {@link #run(Map, Map, Duration)}
     * @param outputs as there
     * @param timeout as there
     * @return the outputs to come, to close
     */
    Outputs submit(Map<String, Tensor> inputs, Map<String, Tensor> outputs, Duration timeout);

    /**
     * Queues a run with no time-out.
     *
     * @param stream as for {@link #enqueue(DeviceStream, Map, Map, Duration)}
     * @param inputs as there
     * @param outputs as there
     * @return the outputs to come, to close
     */
    default Outputs enqueue(DeviceStream stream, Map<String, Tensor> inputs, Map<String, Tensor> outputs) {
        return enqueue(stream, inputs, outputs, ChronoUnit.FOREVER.getDuration());
    }

    /**
     * Queues a run in a stream's order, without waiting: it starts when earlier work has ended, and later work waits
     * for it. Bad arguments throw at once. It is skipped if it reads what failed work was to write.
     *
     * @param stream of any device
     * @param inputs as for {@link #run(Map, Map, Duration)}
     * @param outputs as there; give those that later work on the stream is to read
     * @param timeout counted from the start of the run, not from this call
     * @return the outputs to come, to close
     * @throws IllegalStateException if the stream is being captured, as a run cannot be recorded; the capture goes on
     */
    Outputs enqueue(DeviceStream stream, Map<String, Tensor> inputs, Map<String, Tensor> outputs, Duration timeout);

    /**
     * Swaps in another file, with the options that this model has.
     *
     * @param file as for {@link #replace(Path, ModelOptions)}
     * @return the end of the swap
     */
    Completion replace(Path file);

    /**
     * Loads and warms another model beside this one, then switches to it. No run fails for that, none waits unless the
     * quota has no room for both, and those under way end on the old one.
     * If the new one cannot be loaded or warmed, the old one goes on serving.
     * Replacements take effect in the order of their calls. The new model may have other inputs and outputs.
     *
     * @param file which must not change until the swap has ended
     * @param options those of the new model, but for its name, which stays
     * @return the end of the swap, which fails as {@link Models#open(Path, Device, ModelOptions)} does
     * @throws IllegalStateException if this model is closed
     */
    Completion replace(Path file, ModelOptions options);

    /**
     * Refuses new runs, without waiting. Those under way or queued still end, and outputs stay valid. Closing twice is
     * harmless. On a model from the deploy folder it does nothing: that closes when its file is removed.
     */
    @Override
    void close();
}
