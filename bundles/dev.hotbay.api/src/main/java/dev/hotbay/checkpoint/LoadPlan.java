package dev.hotbay.checkpoint;

import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Which tensors of a checkpoint to load, what part of each, and in which type. Immutable: each method gives a plan with one step more,
 * which applies to what the earlier steps left.
 *
 * {@snippet :
 * LoadPlan plan = LoadPlan.all()
 *         .split(name -> name.endsWith("up_proj.weight"), 0, rank, ranks)
 *         .split(name -> name.endsWith("down_proj.weight"), 1, rank, ranks)
 *         .convert(DataType.BFLOAT16);
 * }
 *
 * <p>Its functions run once for each tensor, on the loading thread, before any memory is allocated. The loaded weights
 * keep no reference to them.
 *
 * @since 1.1
 */
public final class LoadPlan {
    private static final LoadPlan ALL = new LoadPlan(null, List.of(), false);

    /** Null for all. */
    private final @Nullable Set<String> names;

    private final List<Step> steps;
    private final boolean shareable;

    /** Gives null to leave the tensor out. */
    private interface Step {
        @Nullable
        TensorPart apply(TensorPart part);
    }

    private LoadPlan(@Nullable Set<String> names, List<Step> steps, boolean shareable) {
        this.names = names;
        this.steps = steps;
        this.shareable = shareable;
    }

    /** {@return the plan that loads every tensor as it is stored} */
    public static LoadPlan all() {
        return ALL;
    }

    /**
     * Starts from some tensors.
     *
     * @param names which ones; the load fails if one is not in the checkpoint
     * @return the plan that loads those as they are stored
     */
    public static LoadPlan of(Collection<String> names) {
        return new LoadPlan(new LinkedHashSet<>(List.copyOf(names)), List.of(), false);
    }

    /**
     * Leaves tensors out.
     *
     * @param names true for those to keep
     * @return the longer plan
     */
    public LoadPlan filter(Predicate<String> names) {
        Objects.requireNonNull(names, "names");
        return then(part -> names.test(part.name()) ? part : null);
    }

    /**
     * Takes one rank's slice of some tensors, as {@link TensorPart#split} does, and leaves the others as they are.
     *
     * @param names true for those to split
     * @param axis along which axis
     * @param rank from 0 to below {@code ranks}
     * @param ranks how many share each tensor
     * @return the longer plan
     * @throws IndexOutOfBoundsException if there is no such rank
     */
    public LoadPlan split(Predicate<String> names, int axis, int rank, int ranks) {
        Objects.requireNonNull(names, "names");
        if (rank < 0 || rank >= ranks) {
            throw new IndexOutOfBoundsException("There is no rank " + rank + " of " + ranks + ". Ranks count from 0.");
        }
        return then(part -> names.test(part.name()) ? part.split(axis, rank, ranks) : part);
    }

    /**
     * Converts every floating-point tensor of 8 bits or more. Integers, booleans, complex numbers and the packed floats
     * of 4 and 6 bits stay as they are.
     *
     * @param type float16, bfloat16, float32 or float64
     * @return the longer plan
     * @throws IllegalArgumentException for any other type
     */
    public LoadPlan convert(DataType type) {
        if (!Tensor.canConvert(DataType.FLOAT32, type)) {
            throw new IllegalArgumentException(
                    "Cannot convert weights to " + type + ". Choose float16, bfloat16, float32 or float64.");
        }
        return then(part -> Tensor.canConvert(part.stored().layout().dataType(), type) ? part.convert(type) : part);
    }

    /**
     * Decides tensor by tensor, for what the other steps cannot say.
     *
     * @param choice returns the part that it is given, or one made from that
     * @return the longer plan
     */
    public LoadPlan map(UnaryOperator<TensorPart> choice) {
        Objects.requireNonNull(choice, "choice");
        return then(part -> {
            TensorPart chosen = choice.apply(part);
            if (chosen == null || !chosen.stored().equals(part.stored())) {
                throw new IllegalArgumentException("The plan maps " + part + " to " + chosen
                        + ". Return a part of the same tensor, and use filter to leave one out.");
            }
            return chosen;
        });
    }

    /** {@return the same plan, loading into read-only memory of its own that {@link Weights#share} need not copy} */
    public LoadPlan shareable() {
        return new LoadPlan(names, steps, true);
    }

    /** {@return whether it loads into {@linkplain #shareable() shareable} memory} */
    public boolean isShareable() {
        return shareable;
    }

    /**
     * Works out what it would load, and reads nothing.
     *
     * @param contents a checkpoint's, from {@link Checkpoint#contents()}
     * @return the chosen parts, in the same order
     * @throws IllegalArgumentException if it names a tensor that is not there
     * @throws IndexOutOfBoundsException if it takes an axis or a range that a tensor lacks
     */
    public List<TensorPart> resolve(List<TensorInfo> contents) {
        List<TensorPart> parts = new ArrayList<>();
        Set<String> missing = new LinkedHashSet<>(names == null ? Set.of() : names);
        for (TensorInfo stored : contents) {
            TensorPart part = names == null || missing.remove(stored.name()) ? new TensorPart(stored) : null;
            for (int step = 0; part != null && step < steps.size(); step++) {
                part = steps.get(step).apply(part);
            }
            if (part != null) {
                parts.add(part);
            }
        }
        if (!missing.isEmpty()) {
            throw new IllegalArgumentException("There is no tensor "
                    + TensorPart.quote(missing.iterator().next()) + ". See contents() for the names.");
        }
        return Collections.unmodifiableList(parts);
    }

    private LoadPlan then(Step step) {
        List<Step> longer = new ArrayList<>(steps);
        longer.add(step);
        return new LoadPlan(names, longer, shareable);
    }
}
