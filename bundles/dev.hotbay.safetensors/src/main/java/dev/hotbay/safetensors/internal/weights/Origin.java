package dev.hotbay.safetensors.internal.weights;

import static dev.hotbay.safetensors.internal.format.Malformed.quote;

import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.checkpoint.TensorPart;
import dev.hotbay.dlpack.Layout;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a load took of its checkpoint, so that an update can take the same of another. It stands in for the plan, whose
 * functions would keep the application's classes loaded for as long as the weights live.
 *
 * @param altered by name, the parts that are not a whole tensor as it was stored
 * @param complete whether every tensor of the checkpoint was taken
 */
public record Origin(Map<String, TensorPart> altered, boolean complete) {
    /** Of weights that are a checkpoint as it is. */
    public static final Origin WHOLE = new Origin(Map.of(), true);

    /** The plan that takes the same parts of another checkpoint. */
    LoadPlan planFor(List<TensorInfo> other, Set<String> loaded) {
        for (TensorInfo info : other) {
            if (complete && !loaded.contains(info.name())) {
                throw new CheckpointException("Cannot update the weights, and nothing was written: the checkpoint has"
                        + " a tensor " + quote(info.name()) + " that they lack. Load it as new weights.");
            }
        }
        return LoadPlan.all().map(this::asBefore);
    }

    private TensorPart asBefore(TensorPart whole) {
        TensorPart before = altered.get(whole.name());
        if (before == null) {
            return whole;
        }
        Layout stored = before.stored().layout();
        if (!Arrays.equals(whole.layout().shape(), stored.shape())) {
            throw new CheckpointException("Cannot update the weights, and nothing was written: the checkpoint has "
                    + whole + ", and they were loaded from " + stored + ". Load it as new weights.");
        }
        TensorPart part = whole;
        for (int axis = 0; axis < stored.rank(); axis++) {
            part = part.slice(
                    axis,
                    before.start(axis),
                    before.start(axis) + before.layout().size(axis));
        }
        // Any other type is left as it is, for the update's check to refuse.
        return whole.layout().dataType().equals(stored.dataType())
                ? part.convert(before.layout().dataType())
                : part;
    }
}
